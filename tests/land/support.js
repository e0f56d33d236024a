import { openLab } from '../support/lab.js';
import { planOf, works } from '../support/plays.js';

/** A lab in which plan N writes N.txt, unless `plays` has something else for it. `plans` maps ids to their options. */
export async function openBacklog(t, plans, { plays = {}, ...options } = {}) {
  const executor = (turn) => plays[planOf(turn)]?.(turn) ?? works(`echo ${turn.number} >> ${planOf(turn)}.txt`);
  const lab = await openLab(t, { ...options, roles: { executor, ...options.roles } });
  lab.write('.git/info/exclude', 'plans/\nimprove.json\n');
  for (const [id, plan] of Object.entries(plans))
    lab.plan({ id, scope: [`${id}.txt`], done: [`\`test -s ${id}.txt\` exits 0`], ...plan });
  const rows = Object.keys(plans).map((id) => `| ${id} | TODO |\n`);
  if (rows.length) lab.write('plans/README.md', `| Plan | Status |\n|---|---|\n${rows.join('')}`);
  return Object.assign(lab, {
    land: async (ids, request) => lab.settle(await lab.improve.land({ ids: [ids].flat(), ...request })),
    verifies: async (commit) => (await lab.improve.verify({ commit })).verified,
  });
}

export function states({ plans }) {
  return Object.fromEntries(plans.map(({ plan, state }) => [plan.id, state]));
}

/** An executor's play, with more in its report. */
export function says(play, fields) {
  return { ...play, reply: { ...play.reply, ...fields } };
}
