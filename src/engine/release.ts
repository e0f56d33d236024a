import { isDiskFull, messageOf } from '../base/errors.js';
import { remove } from '../base/files.js';
import { safeText } from '../base/safe-text.js';
import type { PlanSpec } from '../features/execute/draft.js';
import { markIndex } from '../features/execute/index-status.js';
import type { Stop, Usage } from '../model/status/common.js';
import { removeWorktree } from '../system/git/worktree.js';
import { closeJobs } from '../system/process/job.js';
import { SIDE_CHECKOUTS, type StepContext, sidePath } from './context.js';
import type { PlanContext } from './worktree.js';

/** Ends a run's processes and frees what it no longer needs. Its worktree, branch and logs stay. */
export async function release(context: StepContext, ending: Stop): Promise<{ usage: Usage; warnings: string[] }> {
  const { record } = context;
  await closeJobs(record.path('jobs'));
  const warnings = isPlanRun(context) ? await markIndex(context, ending) : [];
  const keepsCache = isPlanRun(context) && context.spec.plan.environment.cacheScope === 'worktree';
  try {
    // Also those whose folder is gone: a crash may have left git's note of one.
    await Promise.all(
      SIDE_CHECKOUTS.map((side) => removeWorktree(context.home, context.repository, sidePath(context, side))),
    );
    await remove(keepsCache ? record.path('cache', 'gates') : record.path('cache'));
  } catch (error) {
    if (context.signal?.aborted || isDiskFull(error)) throw error;
    warnings.push(safeText(context, `Some temporary files are left: ${messageOf(error)}`));
  }
  record.forgetEnvironment();
  return { usage: record.usage(), warnings };
}

/** Closes the record of a run whose workflow is gone without having done so, as after `temporal workflow terminate`. */
export async function abandon(context: StepContext, detail: string): Promise<void> {
  const status = context.record.status();
  if (!status || status.phase === 'finished') return;
  const ending: Stop = { outcome: 'CANCELLED', reason: 'cancelled', detail };
  const { usage } = await release(context, ending);
  const at = new Date().toISOString();
  const timeline = [...status.timeline, { phase: 'finished', at }];
  const idle = { moves: [], next: null, retryAt: null, outage: null };
  // Far ahead, so that a last word of the dead workflow cannot replace it.
  context.record.save({
    ...status,
    ...ending,
    ...idle,
    phase: 'finished',
    usage,
    timeline,
    updatedAt: at,
    revision: status.revision + 1000,
  });
}

function isPlanRun(context: StepContext): context is PlanContext {
  return (context.spec as Partial<PlanSpec>).plan !== undefined && context.record.status()?.kind === 'run';
}
