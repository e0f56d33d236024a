import { resolve } from 'node:path';
import { type Client, ScheduleAlreadyRunning, type ScheduleHandle, ScheduleNotFoundError } from '@temporalio/client';
import * as z from 'zod';
import { Refusal, rootMessage } from '../base/errors.js';
import { markdownText } from '../base/text/markdown.js';
import { validate } from '../base/validate.js';
import { openProject } from '../engine/project.js';
import { checkedDestination } from '../features/land/after-work.js';
import { parseAuditArguments } from '../model/audit-arguments.js';
import { type BatchInput, scheduledKind, WORKFLOW_TASK_TIMEOUT, WORKFLOW_TYPES } from '../model/inputs.js';
import { issueLabel, ownerOptions } from '../model/options.js';
import { requireIssueTracker } from '../system/github/issues.js';
import { forgetSchedule, listSchedules, readSchedule, saveSchedule } from '../system/store/schedules.js';
import { noteTrigger } from '../system/store/triggers.js';
import type { Caller } from './caller.js';
import { withOwnWorker } from './temporal.js';

const scheduleRequest = ownerOptions.omit({ unattended: true, again: true }).extend({
  name: z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/, 'expected up to 40 letters, digits, "-" and "_"'),
  cron: z.string('expected a cron expression, such as --cron "0 3 * * *"').min(1).max(200),
  timezone: z.string().refine(isTimeZone, 'expected a zone such as Europe/Prague').optional(),
  repository: z.string().default('.'),
  /** Audit and plan first, with these arguments of `improve run`. */
  audit: z.array(z.string()).optional(),
  /** Plan and execute the new issues that have this label. */
  label: issueLabel.optional(),
});

export type ScheduleRequest = z.input<typeof scheduleRequest>;
export type ScheduleAction = 'trigger' | 'pause' | 'unpause' | 'remove';

export interface ScheduleView {
  name: string;
  repository: string;
  cron: string;
  timezone: string;
  paused: boolean;
  next: string | null;
  /** The id of its latest firing, and why that could not start, if so. */
  last: string | null;
  failure: string | null;
}

/** Each firing is an unattended batch of the plans that are TODO then, with the environment of this call. */
export async function addSchedule(caller: Caller, request: ScheduleRequest): Promise<ScheduleView> {
  const { home, cwd } = caller;
  const {
    name,
    cron,
    timezone: zone,
    repository: path,
    audit,
    label,
    ...options
  } = validate(scheduleRequest, request, 'schedule add');
  if (audit) parseAuditArguments(audit);
  if (audit && label) throw new Refusal('usage', 'A schedule takes --audit or --label. Add one schedule for each.');
  const { repository, spec } = await openProject(caller, resolve(cwd, path), options.base);
  if (label) await requireIssueTracker(repository);
  await checkedDestination(repository, options);
  const { client, taskQueue } = await withOwnWorker(caller);
  const taken = new Refusal(
    'id_taken',
    `There is a schedule ${name} already. To replace it, first run: improve schedule remove ${name}`,
  );
  if (readSchedule(home, name)) throw taken;

  const timezone = zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const input: BatchInput = { repository: repository.root, host: home.host(), schedule: name };
  home.register(repository.root);
  saveSchedule(home, {
    name,
    cron,
    timezone,
    repository: repository.root,
    options: { ...options, unattended: true },
    audit: audit ?? null,
    label,
    env: repository.env,
    choice: caller.choice,
    notify: spec.settings.notify,
  });
  try {
    await client.schedule.create({
      scheduleId: name,
      spec: { cronExpressions: [cron], timezone },
      // After any downtime the first missed firing runs, and the others overlap it and are skipped.
      policies: { overlap: 'SKIP', catchupWindow: '365 days' },
      action: {
        type: 'startWorkflow',
        workflowType: WORKFLOW_TYPES[scheduledKind({ audit, label })],
        workflowId: name,
        taskQueue,
        args: [input],
        workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
        staticSummary: `Schedule ${markdownText(name)}`,
      },
    });
  } catch (error) {
    await forgetSchedule(home, name);
    if (error instanceof ScheduleAlreadyRunning) throw taken;
    const cause = rootMessage(error);
    if (!/invalid|cron/i.test(cause)) throw error;
    throw new Refusal(
      'bad_input',
      `"${cron}" is not a cron expression (${cause}). For 03:00 every day, use "0 3 * * *".`,
    );
  }
  return describe(caller, client, name);
}

export async function schedules(caller: Caller): Promise<ScheduleView[]> {
  const names = listSchedules(caller.home).map(({ name }) => name);
  if (!names.length) return [];
  const { client } = await withOwnWorker(caller);
  return Promise.all(names.map((name) => describe(caller, client, name)));
}

export async function changeSchedule(caller: Caller, name: string, action: ScheduleAction): Promise<ScheduleView> {
  if (!readSchedule(caller.home, name)) throw missing(name);
  const { client } = await withOwnWorker(caller);
  const actions: Record<ScheduleAction, (handle: ScheduleHandle) => Promise<void>> = {
    // Temporal's own default for a trigger is to allow overlap.
    trigger: (handle) => handle.trigger('SKIP'),
    pause: (handle) => handle.pause(),
    unpause: (handle) => handle.unpause(),
    remove: (handle) => handle.delete(),
  };
  if (action === 'trigger') noteTrigger(caller.home, name);
  await actions[action](client.schedule.getHandle(name)).catch((error) => {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
    if (action !== 'remove')
      throw new Refusal('no_such_schedule', `Temporal has lost ${name}. Remove it and add it again.`);
  });
  const view = await describe(caller, client, name, action === 'remove');
  if (action === 'remove') await forgetSchedule(caller.home, name);
  return view;
}

async function describe({ home }: Caller, client: Client, name: string, isGone = false): Promise<ScheduleView> {
  const saved = readSchedule(home, name);
  if (!saved) throw missing(name);
  const known = isGone
    ? null
    : await client.schedule
        .getHandle(name)
        .describe()
        .catch((error) => {
          if (error instanceof ScheduleNotFoundError) return null;
          throw error;
        });
  const last = known?.info.recentActions.at(-1)?.action.workflow.workflowId ?? null;
  const paused = known?.state.paused ?? false;
  const next = paused ? null : (known?.info.nextActionTimes[0]?.toISOString() ?? null);
  const failure = last
    ? await whyFailed(client, last)
    : known || isGone
      ? null
      : 'Temporal has lost it. Remove it and add it again.';
  return {
    name,
    repository: saved.repository,
    cron: saved.cron,
    timezone: saved.timezone,
    paused,
    next,
    last,
    failure,
  };
}

/** A firing that is refused, say for a broken improve.json, has no record to show it. */
async function whyFailed(client: Client, id: string): Promise<string | null> {
  const handle = client.workflow.getHandle(id);
  const failed = (await handle.describe().catch(() => null))?.status.name === 'FAILED';
  return failed ? handle.result().catch(rootMessage) : null;
}

function missing(name: string): Refusal {
  return new Refusal('no_such_schedule', `There is no schedule ${name}. To list them, run: improve schedule list`);
}

function isTimeZone(timeZone: string): boolean {
  try {
    return !!Intl.DateTimeFormat('en', { timeZone });
  } catch {
    return false;
  }
}
