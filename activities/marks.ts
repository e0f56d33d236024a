// What counts where every user of the machine can reach Temporal: only what the owner has marked on disk.

import { Context } from '@temporalio/activity';
import { isGrpcServiceError } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import { messageOf } from '../src/base/errors.js';
import { firingTime } from '../src/features/schedule/view.js';
import { scheduledKind } from '../src/model/inputs.js';
import type { Kind } from '../src/model/status/words.js';
import type { Home } from '../src/system/store/home.js';
import type { SavedSchedule } from '../src/system/store/schedules.js';
import { wasTriggeredAt } from '../src/system/store/triggers.js';

const GRPC_NOT_FOUND = 5;

export const UNMARKED =
  "Every user of this machine can reach Temporal, so only the improve command starts or steers work. To let Temporal's own tools do that too, run: improve down && IMPROVE_TEMPORAL_OPEN=1 improve up";

/** Whether this workflow does a schedule's own work, at a time when that was due or its owner triggered it. */
export async function isOwnersFiring(
  home: Home,
  id: string,
  kind: Kind,
  schedule: SavedSchedule | null,
): Promise<boolean> {
  if (!schedule || scheduledKind(schedule) !== kind) return false;
  // An id serves one run, so each time counts once.
  const at = firingTime(id, schedule.name);
  return (
    !!at &&
    at.getTime() <= Date.now() &&
    (wasTriggeredAt(home, schedule.name, at) || (await wasDueAt(schedule.name, at)))
  );
}

async function wasDueAt(scheduleId: string, at: Date): Promise<boolean> {
  const { workflowService, options } = Context.current().client;
  const schedule = { namespace: options.namespace, scheduleId };
  const seconds = at.getTime() / 1000;
  try {
    const { info } = await workflowService.describeSchedule(schedule);
    const { startTime: times } = await workflowService.listScheduleMatchingTimes({
      ...schedule,
      startTime: { seconds: (seconds - 1) as never },
      endTime: { seconds: (seconds + 1) as never },
    });
    return seconds >= Number(info?.createTime?.seconds) && times.some((time) => Number(time.seconds) === seconds);
  } catch (error) {
    if (isGrpcServiceError(error) && error.code === GRPC_NOT_FOUND) return false;
    // A server that is busy after its start must not cost the owner a night.
    throw ApplicationFailure.retryable(messageOf(error), 'ScheduleNotRead');
  }
}
