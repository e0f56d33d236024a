import { countOf, shellWord } from '../../src/base/text/plain.js';
import { commandFor } from '../../src/model/moves.js';
import type { PlanResult } from '../../src/model/status/planning.js';
import { inconclusiveAs } from '../agents.js';
import { hasPatch } from '../patches.js';
import type { Ending } from '../session.js';
import { converge, type Drafting } from './drafting.js';
import type { Planning, Step } from './session.js';

const PLANS_AT_ONCE = 5;
const MAX_OBJECTIONS_SHOWN = 5;

/** The plans are in dependency order, so each is saved after those whose numbers it names. */
export async function writePlans(planning: Planning): Step {
  const { session } = planning;
  const { plans } = session.status;
  for (let from = 0; from < plans.length; from += PLANS_AT_ONCE) {
    const drafted = await converge(planning, plans.slice(from, from + PLANS_AT_ONCE));
    session.enter('saving');
    for (const drafting of drafted) planning.notePlan(drafting.plan.key, await settle(planning, drafting));
  }
  return undefined;
}

export async function divide(planning: Planning): Step {
  const { session } = planning;
  session.enter('splitting');
  const answer = await planning.agents().askOne({
    summary: 'Splitter',
    name: 'splitter',
    reasons: inconclusiveAs('plan_inconclusive'),
    start: (on, turn) => on.dividePlan(turn),
  });
  if ('outcome' in answer) return answer;
  const { parts, reason } = answer.reply;
  session.note({ plans: parts });
  if (parts.length) return undefined;
  await retire(planning);
  return { outcome: 'DONE', reason: 'retired', detail: `The plan is retired. ${reason}` };
}

/** The old plan stays open while any of its work has no new plan. */
export async function retire(planning: Planning): Step {
  const { session } = planning;
  if (planning.ready().length === session.status.plans.length) {
    await session.step('Close the old plan', (on) => on.retirePlan());
  }
  return undefined;
}

export function summary(planning: Planning): Ending {
  const paths = planning.ready().map(({ path }) => shellWord(String(path)));
  const { id, plans } = planning.session.status;
  const { length } = plans;
  const answer = plans.some(({ asks }) => asks) ? commandFor('answer', id) : null;
  return {
    ...(paths.length === length ? { outcome: 'DONE', reason: null } : { outcome: 'BLOCK', reason: 'plan_blocked' }),
    detail:
      length || planning.session.status.audit
        ? `${paths.length} of ${countOf(length, 'plan')} ready.`
        : 'There is nothing new to plan.',
    next: paths.length ? `improve execute ${paths.join(' ')}` : answer,
  };
}

async function settle(planning: Planning, drafting: Drafting): Promise<Partial<PlanResult>> {
  const { session } = planning;
  const { plan, round, objections } = drafting;
  const unsaved = session.status.plans.find(({ key, verdict }) => plan.needs.includes(key) && verdict !== 'READY');
  const block =
    drafting.block ??
    (unsaved && { detail: `It builds on "${unsaved.title}", which is blocked.`, onItsMerits: false }) ??
    (await unlessOwnerApproves(planning, plan));
  if (block) {
    const shelved = await session.step('Shelve the plan', (on) => on.shelveDraft(plan.key, block.onItsMerits));
    return {
      ...shelved,
      asks: drafting.block?.asks,
      detail: block.detail,
      objections: objections.slice(0, MAX_OBJECTIONS_SHOWN),
    };
  }
  const approved = await approveLauncher(planning, drafting);
  return session.step('Save the plan', (on) => on.saveDraft(plan.key, round, approved));
}

/** A plan is a program, and this one was written from a stranger's words. It waits also if nobody is there. */
async function unlessOwnerApproves(planning: Planning, plan: PlanResult): Promise<Drafting['block']> {
  if (!plan.outsider || !hasPatch('approve-outside-issue')) return null;
  const origin = `${plan.outsider}, who has no write access, wrote ${plan.issue}.`;
  const detail = `${origin} Read its plan in ${planning.folder}/plans/${plan.key}/draft.md, and above all its commands. Approve it with the improve command, or reject it.`;
  if (await planning.askOwner('issue_approval', detail)) return null;
  return { detail: 'You rejected it.', onItsMerits: true };
}

/** A launcher wraps Codex itself, so it runs outside the sandbox. */
async function approveLauncher(planning: Planning, { plan, launcher }: Drafting): Promise<boolean> {
  if (!launcher) return false;
  const wish = `The planner of "${plan.title}" wants the launcher ${JSON.stringify(launcher)}, which would run outside the sandbox.`;
  if (await planning.confirm('launcher_approval', `${wish} Approve it, or reject it to save the plan without it.`))
    return true;
  planning.session.warn([`${wish} Nobody approved it, so the plan does not have it.`]);
  return false;
}
