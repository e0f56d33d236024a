import {
  ActivityCancellationType,
  CancellationScope,
  isCancellation,
  proxyActivities,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import { hostQueue, type WorkInput } from '../src/model/inputs.js';
import { hasPatch } from './patches.js';
import { anyWorker, place } from './placement.js';
import { showFailedStart } from './visibility.js';

/**
 * Every activity is idempotent and heartbeats, so a retry only re-attaches: it is safe without limit or back-off.
 * Deadlines belong to the jobs, which enforce them even while the worker is down.
 */
export function activitiesOn(host: string, summary: string, isMetered = false): Activities {
  return proxyActivities<Activities>({
    taskQueue: hostQueue(workflowInfo().taskQueue, host),
    summary,
    startToCloseTimeout: '30 days',
    heartbeatTimeout: isMetered ? '2 minutes' : '5 seconds',
    retry: { initialInterval: '500 ms', backoffCoefficient: 1 },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** Opens a workflow's record on its host. A cancellation waits for this, so that there is a record to close. */
export async function open<T>(
  input: Partial<WorkInput> | undefined,
  opening: (activities: Activities, execution: string) => Promise<T>,
): Promise<T> {
  try {
    const host = typeof input?.host === 'string' ? input.host : await place(input);
    const { firstExecutionRunId } = workflowInfo();
    return await CancellationScope.nonCancellable(() =>
      opening(activitiesOn(host, 'Open the record'), firstExecutionRunId),
    );
  } catch (error) {
    if (error instanceof TemporalFailure && !isCancellation(error) && hasPatch('show-failed-starts')) {
      showFailedStart(input ?? {}, (error.cause ?? error).message, await anyWorker.describeServer());
    }
    throw error;
  }
}
