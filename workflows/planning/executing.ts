import {
  CancellationScope,
  ChildWorkflowFailure,
  executeChild,
  isCancellation,
  ParentClosePolicy,
} from '@temporalio/workflow';
import { WORKFLOW_TASK_TIMEOUT } from '../../src/model/inputs.js';
import { commandFor } from '../../src/model/moves.js';
import { tokensSpent } from '../../src/model/usage.js';
import type { executeBatch } from '../batch.js';
import type { Planning, Step } from './session.js';
import { summary } from './writing.js';

/** Runs the saved plans as a child batch, with what is left of the budget, and ends as the batch does. */
export async function executePlans(planning: Planning): Step {
  const { session } = planning;
  const { repository, host, budget, usage } = session.status;
  const keys = planning.ready().map(({ key }) => key);
  if (!keys.length) return;
  const left = budget === null ? null : budget - tokensSpent(usage);
  if (left !== null && left < 1) {
    const detail = 'The plans are saved, and no tokens are left to execute them.';
    return { ...summary(planning), outcome: 'STOPPED', reason: 'token_budget_exhausted', detail };
  }

  const batch = await session.step('Admit the batch', (on) => on.handOverPlans(keys, left));
  session.note({ batch });
  session.enter('executing');
  const next = commandFor('report', batch);
  try {
    const { outcome, reason, detail } = await executeChild<typeof executeBatch>('executeBatch', {
      workflowId: batch,
      args: [{ repository, host }],
      staticSummary: 'Execute the new plans',
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
      parentClosePolicy: ParentClosePolicy.REQUEST_CANCEL,
    });
    return { outcome: outcome === 'APPROVE' || outcome === null ? 'DONE' : outcome, reason, detail, next };
  } catch (error) {
    if (!(error instanceof ChildWorkflowFailure) || CancellationScope.current().consideredCancelled) throw error;
    const detail = `Its batch was ${isCancellation(error) ? 'cancelled' : 'ended from outside'}. The plans are saved.`;
    return { outcome: 'CANCELLED', reason: 'cancelled', detail, next };
  }
}
