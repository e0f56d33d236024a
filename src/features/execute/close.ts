import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import { release } from '../../engine/release.js';
import type { Status, Stop } from '../../model/status/common.js';
import { nextCommand } from '../../model/status/next-steps.js';
import type { Usage } from '../../model/usage.js';
import type { PlanContext } from './draft.js';
import { markIndex } from './index-status.js';

/** What the end of any workflow does on disk. A plan's run also marks its row in the index. */
export async function closeRun(context: StepContext, ending: Stop): Promise<{ usage: Usage; warnings: string[] }> {
  const plan = context.record.status()?.kind === 'run' ? (context as PlanContext) : null;
  const warnings = await release(context, { keepsCache: plan?.spec.plan.environment.cacheScope === 'worktree' });
  return { usage: context.record.usage(), warnings: [...warnings, ...(plan ? await markIndex(plan, ending) : [])] };
}

/** Finishes a record whose workflow has ended without doing so: with its result if it has one, or else as cancelled. */
export async function closeRecord(context: StepContext, end: { result: Status } | { detail: string }): Promise<void> {
  const { record } = context;
  const status = record.status();
  if (!status || status.phase === 'finished') return;
  if ('result' in end) return record.update(end.result);

  const ending: Stop = { outcome: 'CANCELLED', reason: 'cancelled', detail: safeText(context, end.detail) };
  const { usage } = await closeRun(context, ending);
  const at = new Date().toISOString();
  const closed: Status = {
    ...status,
    ...ending,
    ...{ moves: [], next: null, retryAt: null, outage: null },
    phase: 'finished',
    usage,
    timeline: [...status.timeline, { phase: 'finished', at }],
    updatedAt: at,
    // Far ahead, so that a last word of the dead workflow cannot replace it.
    revision: status.revision + 1000,
  };
  record.save({ ...closed, next: nextCommand(closed) });
}
