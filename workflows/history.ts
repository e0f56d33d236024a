import { CancellationScope, workflowInfo } from '@temporalio/workflow';

const MAX_HISTORY_EVENTS = 1000;
const MAX_HISTORY_BYTES = 2_000_000;

/** Whether it is time to continue as new. */
export function isHistoryLong(): boolean {
  const { historyLength, historySize } = workflowInfo();
  const isLong = historyLength > MAX_HISTORY_EVENTS || historySize > MAX_HISTORY_BYTES;
  // A cancellation would not carry over to the next execution.
  return isLong && !CancellationScope.current().consideredCancelled;
}
