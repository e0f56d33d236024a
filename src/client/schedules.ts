// Adding and changing schedules. None of this but `trigger` and `unpause` may fire one.

import { resolve } from 'node:path';
import { ScheduleAlreadyRunning } from '@temporalio/client';
import { z } from 'zod';
import { Refusal, rootMessage } from '../base/errors.js';
import { validate } from '../base/validate.js';
import { openProject } from '../engine/project.js';
import { checkedDestination } from '../features/land/after-work.js';
import { branchFor, freshBase, withBranch } from '../features/schedule/branch.js';
import { isTimeZone, temporalSpecOf } from '../features/schedule/cron.js';
import { describeTimes } from '../features/schedule/describe-times.js';
import { createInTemporal, describeSchedule, ownerOf, syncSchedules } from '../features/schedule/sync.js';
import type { ScheduleView } from '../features/schedule/view.js';
import { ownScheduleView } from '../features/schedule/view.js';
import { laterChoice } from '../model/agent-choice.js';
import { parseAuditArguments } from '../model/audit-arguments.js';
import { issueLabel, ownerOptions } from '../model/options.js';
import type { Repository } from '../system/git/repository.js';
import { openRepository } from '../system/git/repository.js';
import { requireIssueTracker } from '../system/github/issues.js';
import { usesCluster } from '../system/server/target.js';
import type { SavedSchedule } from '../system/store/schedules.js';
import {
  forgetSchedule,
  noteRemoval,
  readSchedule,
  readScheduleState,
  saveSchedule,
  withScheduleLock,
} from '../system/store/schedules.js';
import { resolveSettings } from '../system/store/settings.js';
import { noteTrigger } from '../system/store/triggers.js';
import type { Caller, Temporal } from './caller.js';
import { othersSchedules, refreshSchedules } from './schedule-list.js';
import { temporalOf, withOwnWorker } from './temporal.js';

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
const scheduleEdit = scheduleRequest.omit({ repository: true }).partial({ cron: true }).extend({
  /** Replaces its saved environment with the caller's. */
  refreshEnv: z.boolean().optional(),
});

export type ScheduleRequest = z.input<typeof scheduleRequest>;
export type ScheduleEdit = z.input<typeof scheduleEdit>;
export type ScheduleAction = 'trigger' | 'pause' | 'unpause' | 'remove';

/** Each firing is an unattended batch of the plans that are TODO then, with the environment of this call. */
export async function addSchedule(caller: Caller, request: ScheduleRequest): Promise<ScheduleView> {
  const { home, cwd } = caller;
  const {
    name,
    cron,
    timezone,
    repository: path,
    audit,
    label,
    base,
    ...options
  } = validate(scheduleRequest, request, 'schedule add');
  const { repository, spec } = await openProject(caller, resolve(cwd, path), base);
  const saved: SavedSchedule = {
    name,
    cron,
    timezone: timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    repository: repository.root,
    branch: await branchFor(repository, base),
    options: { ...options, unattended: true },
    audit: audit ?? null,
    label,
    env: repository.env,
    choice: caller.choice,
    notify: spec.settings.notify,
  };
  await requireWorkable(repository, saved);
  if (readSchedule(home, name)) throw taken(name);

  const temporal = await withOwnWorker(caller);
  home.register(repository.root);
  await syncSchedules(home, temporal.client);
  await withScheduleLock(home, () => create(caller, temporal, saved));
  await syncSchedules(home, temporal.client);
  return ownScheduleView(home, saved);
}

/** Changes only what is given. */
export async function editSchedule(caller: Caller, request: ScheduleEdit): Promise<ScheduleView> {
  const { home, env } = caller;
  const { name, cron, timezone, audit, label, base, refreshEnv, ...options } = validate(
    scheduleEdit,
    request,
    'schedule edit',
  );
  if (!readSchedule(home, name)) {
    const { host } = await othersSchedule(caller, name);
    throw new Refusal('other_host', `The schedule ${name} belongs to ${host}. Run this there.`);
  }
  const given = <T extends object>(all: T) =>
    Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  return changeSaved(caller, name, async (stored) => {
    const before = await withBranch(home, stored);
    const repository = await openRepository(before.repository, refreshEnv ? env : before.env);
    const saved: SavedSchedule = {
      ...before,
      ...given({ cron, timezone }),
      ...((audit || label) && { audit: audit ?? null, label }),
      ...(base && { branch: await branchFor(repository, base), isBranchChosen: false }),
      options: { ...before.options, ...given(options) },
      choice: laterChoice(before.choice ?? {}, caller.choice),
      env: repository.env,
      unsent: { ...before.unsent, times: !!(cron || timezone || before.unsent?.times) },
    };
    resolveSettings(repository.root, saved.env, saved.choice);
    await requireWorkable(repository, saved);
    return saved;
  });
}

export async function changeSchedule(caller: Caller, name: string, action: ScheduleAction): Promise<ScheduleView> {
  const { home } = caller;
  const saved = readSchedule(home, name);
  if (!saved) return changeOthers(caller, name, action);
  if (action === 'pause')
    return changeSaved(caller, name, (now) => ({ ...now, unsent: { ...now.unsent, pause: true } }));
  if (action === 'remove') {
    const view = ownScheduleView(home, saved);
    await withScheduleLock(home, () => {
      noteRemoval(home, name, true);
      forgetSchedule(home, name);
    });
    await refreshSchedules(caller);
    return { ...view, next: null, trouble: null };
  }

  const temporal = await withOwnWorker(caller);
  await syncSchedules(home, temporal.client);
  if (readScheduleState(home, name)?.isLost) {
    // A pause that Temporal never heard of must not undo this.
    const unsent = action === 'unpause' ? undefined : saved.unsent;
    await withScheduleLock(home, () => create(caller, temporal, { ...saved, unsent }));
  }
  if (action === 'trigger') noteTrigger(home, name);
  await act(temporal, name, action);
  await syncSchedules(home, temporal.client);
  return ownScheduleView(home, readSchedule(home, name) ?? saved);
}

/** Temporal hears of it now, or else when its server is next up. */
async function changeSaved(
  caller: Caller,
  name: string,
  change: (saved: SavedSchedule) => SavedSchedule | Promise<SavedSchedule>,
): Promise<ScheduleView> {
  const { home } = caller;
  const read = (): SavedSchedule => readSchedule(home, name) ?? missing(name);
  await withScheduleLock(home, async () => saveSchedule(home, await change(read())));
  await refreshSchedules(caller);
  return ownScheduleView(home, read());
}

/** Its host may be gone for good. */
async function changeOthers(caller: Caller, name: string, action: ScheduleAction): Promise<ScheduleView> {
  const view = await othersSchedule(caller, name);
  await act(await temporalOf(caller), name, action);
  return action === 'remove' ? view : othersSchedule(caller, name);
}

function act({ client }: Temporal, name: string, action: ScheduleAction): Promise<void> {
  const handle = client.schedule.getHandle(name);
  // Temporal's own default for a trigger is to allow overlap.
  if (action === 'trigger') return handle.trigger('SKIP');
  return action === 'remove' ? handle.delete() : handle[action]();
}

async function othersSchedule(caller: Caller, name: string): Promise<ScheduleView> {
  const [view] = usesCluster(caller.home, caller.env) ? await othersSchedules(caller, [name]) : [];
  return view ?? missing(name);
}

async function create({ home }: Caller, temporal: Temporal, saved: SavedSchedule): Promise<void> {
  const { name, cron } = saved;
  const before = readSchedule(home, name);
  // First, since it may fire at once.
  saveSchedule(home, saved);
  try {
    const { spec, info } = await createInTemporal(temporal, home, saved);
    if (!info.nextActionTimes.length) {
      await temporal.client.schedule.getHandle(name).delete();
      throw new Error('it is invalid, since it would never fire');
    }
    saveSchedule(home, { ...saved, timesAsSent: describeTimes(spec) });
  } catch (error) {
    if (!before) forgetSchedule(home, name);
    if (error instanceof ScheduleAlreadyRunning) {
      const known = await describeSchedule(temporal.client, name);
      throw taken(name, (known && ownerOf(known)?.host) ?? 'another program');
    }
    const cause = rootMessage(error);
    if (!/invalid|cron/i.test(cause)) throw error;
    throw new Refusal(
      'bad_input',
      `"${cron}" is not a cron expression that can be used: ${cause}. For 03:00 every day, use "0 3 * * *".`,
    );
  }
}

async function requireWorkable(repository: Repository, saved: SavedSchedule): Promise<void> {
  const { name, cron, timezone, audit, label, options, branch } = saved;
  temporalSpecOf(cron, timezone);
  if (audit) parseAuditArguments(audit);
  if (audit && label) throw new Refusal('usage', 'A schedule takes --audit or --label. Add one schedule for each.');
  if (label) await requireIssueTracker(repository);
  const start = (options.pr || options.watch) && branch ? await freshBase(repository, { name, branch }) : undefined;
  await checkedDestination(repository, { ...options, onto: start?.onto });
}

function taken(name: string, owner?: string): Refusal {
  const fix = owner ? 'Choose another name.' : `To change it, run: improve schedule edit ${name}`;
  return new Refusal(
    'id_taken',
    `There is a schedule ${name} already${owner ? `, which belongs to ${owner}` : ''}. ${fix}`,
  );
}

function missing(name: string): never {
  throw new Refusal('no_such_schedule', `There is no schedule ${name}. To list them, run: improve schedule list`);
}
