// Statuses that a record does not hold, since they come from what has happened around it.

import { commandFor } from '../moves.js';
import type { Status } from './common.js';
import { nextSteps } from './next-steps.js';
import { isRun, type RunStatus } from './run.js';

/** An open run whose workflow Temporal does not know. */
export function asLost<S extends Status>(status: S): S {
  const detail = 'Temporal has lost its workflow, as when its database is deleted. Its work and approvals are kept.';
  const stop = { phase: 'waiting', outcome: 'INCONCLUSIVE', reason: 'workflow_lost', detail, moves: [], retryAt: null };
  const lost = { ...status, ...stop } as S;
  return { ...lost, next: (isRun(lost) && nextSteps(lost)[0]?.command) || commandFor('cancel', status.id) };
}

/** An approved run whose commit is on no branch, and was not merged. */
export function asGone<S extends RunStatus>(run: S, commitExists: boolean): S {
  const restore = commitExists
    ? ` Git still has it. To bring it back, run: git branch ${run.branch} ${run.checkpoint}`
    : '';
  const detail = `Its checkpoint is gone: the branch was removed, and your HEAD does not have its work.${restore}`;
  const gone: S = { ...run, reason: 'checkpoint_gone', detail, checkpoint: null, earlierCheckpoint: null };
  return { ...gone, next: nextSteps(gone)[0]?.command ?? null };
}
