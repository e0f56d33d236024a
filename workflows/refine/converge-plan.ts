import { CancellationScope, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { ConvergeOptions } from '../../src/features/refine/options.js';
import type { RefineInput } from '../../src/model/inputs.js';
import type { ConvergeStatus } from '../../src/model/status/refine.js';
import { open } from '../activities.js';
import type { Ending } from '../session.js';
import { Convergence, type OpenedConvergence } from './convergence.js';

/** Passes are not capped, so history is: a fresh one begins about every eight passes. */
const MAX_HISTORY_EVENTS = 120;

/** One pass after another, until code finds the closure checks met or a limit ends it. `carried` is for continue-as-new. */
export async function convergePlan(
  input: RefineInput<ConvergeOptions>,
  carried?: OpenedConvergence,
): Promise<ConvergeStatus> {
  const continued = workflowInfo().continuedFromExecutionRunId ? carried : undefined;
  const opened = continued ?? (await open(input, (on, execution) => on.openConvergence(input, execution)));
  const plan = new Convergence(opened);

  const work = async (): Promise<Ending> => {
    if (opened.policy.ready) return plan.ready();
    for (;;) {
      const halt = plan.limitReached() ?? (await plan.pass());
      if (halt) return plan.close(halt);
      if (isHistoryLong()) await continueAsNew<typeof convergePlan>(input, { ...opened, status: plan.session.status });
    }
  };
  return plan.session.conclude(work, () => plan.keepDraft());
}

function isHistoryLong(): boolean {
  // A cancellation would not carry over to the next execution.
  return workflowInfo().historyLength > MAX_HISTORY_EVENTS && !CancellationScope.current().consideredCancelled;
}
