// Tells Temporal what its owner has changed of this home's schedules, and notes what Temporal says of them.

import { type Client, type ScheduleDescription, ScheduleNotFoundError } from '@temporalio/client';
import { z } from 'zod';
import { rootMessage } from '../../base/errors.js';
import type { BatchInput } from '../../model/inputs.js';
import { scheduledKind, WORKFLOW_TASK_TIMEOUT, WORKFLOW_TYPES } from '../../model/inputs.js';
import { summaryOf } from '../../model/web-ui-text.js';
import type { Home } from '../../system/store/home.js';
import type { SavedSchedule, ScheduleState } from '../../system/store/schedules.js';
import {
  listSchedules,
  noteRemoval,
  pendingRemovals,
  readScheduleState,
  saveSchedule,
  saveScheduleState,
  withScheduleLock,
} from '../../system/store/schedules.js';
import { withBranch } from './branch.js';
import { temporalSpecOf } from './cron.js';
import { describeTimes } from './describe-times.js';
import { stateBeforeAnyAnswer } from './view.js';

const scheduleInput = z.tuple([z.object({ repository: z.string(), host: z.string(), schedule: z.string() })]);

export function syncSchedules(home: Home, client: Client): Promise<void> {
  return withScheduleLock(home, async () => {
    for (const name of pendingRemovals(home)) {
      if (await describeOwn(home, client, name)) await client.schedule.getHandle(name).delete();
      noteRemoval(home, name, false);
    }
    for (const stored of listSchedules(home)) {
      // Its repository may be away. Its next night then says so.
      const saved = await withBranch(home, stored).catch(() => stored);
      if (saved.unsent && (await describeOwn(home, client, saved.name))) await send(home, client, saved);
      const known = await describeOwn(home, client, saved.name);
      const before = readScheduleState(home, saved.name);
      const state = known
        ? await stateOf(client, known, before)
        : { ...stateBeforeAnyAnswer(saved), ...before, isLost: true, next: [] };
      saveScheduleState(home, saved.name, state);
    }
  });
}

export async function createInTemporal(
  { client, taskQueue }: { client: Client; taskQueue: string },
  home: Home,
  saved: SavedSchedule,
): Promise<ScheduleDescription> {
  const handle = await client.schedule.create({
    scheduleId: saved.name,
    spec: temporalSpecOf(saved.cron, saved.timezone),
    // After any downtime the first missed firing runs, and the others overlap it and are skipped.
    policies: { overlap: 'SKIP', catchupWindow: '365 days' },
    action: { type: 'startWorkflow', taskQueue, ...actionOf(home, saved) },
  });
  return handle.describe();
}

export function describeSchedule(client: Client, name: string): Promise<ScheduleDescription | null> {
  return client.schedule
    .getHandle(name)
    .describe()
    .catch((error) => (error instanceof ScheduleNotFoundError ? null : Promise.reject(error)));
}

/** Null for a schedule that is not Improve's. */
export function ownerOf({ action }: ScheduleDescription): { repository: string; host: string } | null {
  return scheduleInput.safeParse(action.args).data?.[0] ?? null;
}

export async function stateOf(
  client: Client,
  known: ScheduleDescription,
  before: ScheduleState | null,
): Promise<ScheduleState> {
  const { info, state, spec } = known;
  const last = info.recentActions.at(-1)?.action.workflow.workflowId ?? null;
  const isSameNight = before?.last === last;
  return {
    isLost: false,
    paused: state.paused,
    times: describeTimes(spec),
    timezone: spec.timezone || 'UTC',
    next: info.nextActionTimes.map((time) => time.toISOString()),
    last,
    failure: last && ((isSameNight && before.failure) || (await whyFailed(client, last))),
    skippedEver: info.numActionsSkippedOverlap,
    skippedBefore: (isSameNight ? before.skippedBefore : before?.skippedEver) ?? 0,
  };
}

/** Another host may have taken the name since. */
async function describeOwn(home: Home, client: Client, name: string): Promise<ScheduleDescription | null> {
  const known = await describeSchedule(client, name);
  return known && ownerOf(known)?.host === home.host() ? known : null;
}

async function send(home: Home, client: Client, { unsent, ...saved }: SavedSchedule): Promise<void> {
  const handle = client.schedule.getHandle(saved.name);
  if (unsent?.pause) {
    await handle.pause();
    saved.pausedUntil = new Date().toISOString();
  }
  if (unsent?.times !== undefined) {
    await handle.update((known) => ({
      ...known,
      spec: unsent.times ? temporalSpecOf(saved.cron, saved.timezone) : known.spec,
      action: { ...known.action, ...actionOf(home, saved) },
    }));
    if (unsent.times) saved.timesAsSent = describeTimes((await handle.describe()).spec);
  }
  saveSchedule(home, saved);
}

function actionOf(home: Home, saved: SavedSchedule) {
  const { name, repository } = saved;
  const input: BatchInput = { repository, host: home.host(), schedule: name };
  return {
    workflowType: WORKFLOW_TYPES[scheduledKind(saved)],
    workflowId: name,
    args: [input],
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT as typeof WORKFLOW_TASK_TIMEOUT,
    staticSummary: summaryOf(`Schedule ${name}`),
    staticDetails: summaryOf(`In ${repository}, on ${input.host}`, 1000),
  };
}

/** A firing that is refused, say for a broken improve.json, has no record to show it. */
async function whyFailed(client: Client, id: string): Promise<string | null> {
  const handle = client.workflow.getHandle(id);
  const failed = (await handle.describe().catch(() => null))?.status.name === 'FAILED';
  return failed ? handle.result().catch(rootMessage) : null;
}
