import { countOf, shellWord } from '../../src/base/text/plain.js';
import type { PlanResult } from '../../src/model/status/planning.js';
import { inconclusiveAs } from '../agents.js';
import type { Ending } from '../session.js';
import { converge, type Drafting } from './drafting.js';
import type { Advisor, Step } from './session.js';

const PLANS_AT_ONCE = 5;
const MAX_OBJECTIONS_SHOWN = 5;

/** The plans are in dependency order, so each is saved after those whose numbers it names. */
export async function writePlans(advisor: Advisor): Step {
  const { session } = advisor;
  const { plans } = session.status;
  for (let from = 0; from < plans.length; from += PLANS_AT_ONCE) {
    const drafted = await converge(advisor, plans.slice(from, from + PLANS_AT_ONCE));
    session.enter('saving');
    for (const drafting of drafted) advisor.notePlan(drafting.plan.key, await settle(advisor, drafting));
  }
  return undefined;
}

export async function divide(advisor: Advisor): Step {
  const { session } = advisor;
  session.enter('splitting');
  const answer = await advisor.agents().askOne({
    summary: 'Splitter',
    name: 'splitter',
    reasons: inconclusiveAs('plan_inconclusive'),
    start: (on, turn) => on.dividePlan(turn),
  });
  if ('outcome' in answer) return answer;
  const { parts, reason } = answer.reply;
  session.note({ plans: parts });
  if (parts.length) return undefined;
  await retire(advisor);
  return { outcome: 'DONE', reason: 'retired', detail: `The plan is retired. ${reason}` };
}

/** The old plan stays open while any of its work has no new plan. */
export async function retire(advisor: Advisor): Step {
  const { session } = advisor;
  if (advisor.ready().length === session.status.plans.length) {
    await session.step('Close the old plan', (on) => on.retirePlan());
  }
  return undefined;
}

export function summary(advisor: Advisor): Ending {
  const paths = advisor.ready().map(({ path }) => shellWord(String(path)));
  const { length } = advisor.session.status.plans;
  return {
    ...(paths.length === length ? { outcome: 'DONE', reason: null } : { outcome: 'BLOCK', reason: 'plan_blocked' }),
    detail: `${paths.length} of ${countOf(length, 'plan')} ready.`,
    next: paths.length ? `improve execute ${paths.join(' ')}` : null,
  };
}

async function settle(advisor: Advisor, drafting: Drafting): Promise<Partial<PlanResult>> {
  const { session } = advisor;
  const { plan, round, objections } = drafting;
  const unsaved = session.status.plans.find(({ key, verdict }) => plan.needs.includes(key) && verdict !== 'READY');
  const block =
    drafting.block ?? (unsaved && { detail: `It builds on "${unsaved.title}", which is blocked.`, onItsMerits: false });
  if (block) {
    const shelved = await session.step('Shelve the plan', (on) => on.shelveDraft(plan.key, block.onItsMerits));
    return { ...shelved, detail: block.detail, objections: objections.slice(0, MAX_OBJECTIONS_SHOWN) };
  }
  const approved = await approveLauncher(advisor, drafting);
  return session.step('Save the plan', (on) => on.saveDraft(plan.key, round, approved));
}

/** A launcher wraps Codex itself, so it runs outside the sandbox. */
async function approveLauncher(advisor: Advisor, { plan, launcher }: Drafting): Promise<boolean> {
  if (!launcher) return false;
  const wish = `The planner of "${plan.title}" wants the launcher ${JSON.stringify(launcher)}, which would run outside the sandbox.`;
  if (await advisor.confirm('launcher_approval', `${wish} Approve it, or reject it to save the plan without it.`))
    return true;
  advisor.session.warn([`${wish} Nobody approved it, so the plan does not have it.`]);
  return false;
}
