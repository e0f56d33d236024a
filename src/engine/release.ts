import { isDiskFull, messageOf } from '../base/errors.js';
import { safeText } from '../base/safe-text.js';
import { removeWorktree } from '../system/git/worktree.js';
import { closeJobs } from '../system/process/job.js';
import { releaseCaches } from './caches.js';
import { SIDE_CHECKOUTS, sidePath } from './checkouts.js';
import type { StepContext } from './context.js';

/** Ends a run's processes and frees what it no longer needs. Its worktree, branch and logs stay. Returns warnings. */
export async function release(context: StepContext, { keepsCache = false } = {}): Promise<string[]> {
  const { record } = context;
  await closeJobs(record.path('jobs'));
  const warnings: string[] = [];
  try {
    // Also those whose folder is gone: a crash may have left git's note of one.
    await Promise.all(
      SIDE_CHECKOUTS.map((side) => removeWorktree(context.home, context.repository, sidePath(context, side))),
    );
    await releaseCaches(context, { keepsExecutors: keepsCache });
  } catch (error) {
    if (context.signal?.aborted || isDiskFull(error)) throw error;
    warnings.push(safeText(context, `Some temporary files are left: ${messageOf(error)}`));
  }
  record.forgetEnvironment();
  return warnings;
}
