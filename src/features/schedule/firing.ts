// The start of a night.

import { isDiskFull, messageOf, Refusal } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { announceFailedStart } from '../../engine/notify.js';
import type { Project } from '../../engine/project.js';
import { openProject, requireRegistered } from '../../engine/project.js';
import { traitsOf } from '../../model/commands.js';
import type { RunStatus } from '../../model/status/run.js';
import { isRun } from '../../model/status/run.js';
import { planIdOf } from '../../plan/ids.js';
import { openRepository } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { unfinishedRecords } from '../../system/store/records.js';
import type { SavedSchedule } from '../../system/store/schedules.js';
import { noteFiring, notePausedFiring, readSchedule, withScheduleLock } from '../../system/store/schedules.js';
import { forgetTrigger, wasTriggeredAt } from '../../system/store/triggers.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { freshBase, withBranch } from './branch.js';
import { forgetIdleNights } from './idle-nights.js';
import { firingTime } from './view.js';

export interface Night {
  project: Project;
  saved: SavedSchedule;
  /** The branch that its pull requests are for, if it is on one. */
  onto?: string;
}

/** Plans and settings come from the user's checkout, and the code from the schedule's branch. */
export async function openNight(home: Home, name: string): Promise<Night> {
  const saved = await withScheduleLock(home, () => {
    const stored = readSchedule(home, name);
    if (!stored) throw new Refusal('no_such_schedule', `This worker has no schedule "${name}". Add it again.`);
    return withBranch(home, stored);
  });
  const root = requireRegistered(home, saved.repository);
  const { base, onto } = await freshBase(await openRepository(root, saved.env), saved);
  return { saved, onto, project: await openProject({ ...saved, home }, root, base) };
}

/** Notes how a firing's start went. One that fails has no record, and nobody is there to see it, so its owner is told. */
export async function startFiring(
  home: Home,
  schedule: SavedSchedule,
  id: string,
  start: () => Promise<void>,
): Promise<void> {
  const { name, repository, env } = schedule;
  const at = firingTime(id, name);
  if (at && wasPausedAt(home, schedule, at)) {
    notePausedFiring(home, name, id);
    throw new Refusal('refused', `${name} was paused before this firing could start.`);
  }
  if (at) await forgetIdleNights(home, name, id);
  try {
    await start();
    if (at) noteFiring(home, name, { id, failure: null });
    forgetTrigger(home, name);
  } catch (error) {
    if (isDiskFull(error)) throw error;
    const failure = safeText({ env, root: repository }, messageOf(error));
    if (at) noteFiring(home, name, { id, failure });
    await announceFailedStart(schedule, id, failure);
    throw error;
  }
}

/** Unattended runs that wait after a failed preflight. That cost no token, so each night may try their plans again. */
export function stoppedInPreflight({ home, repository }: Project): RunStatus[] {
  return unfinishedRecords(home).flatMap((record) => {
    const run = record.statusIfWhole();
    const isStopped = run && isRun(run) && run.phase === 'waiting' && run.reason === 'environment_preflight_failed';
    if (!isStopped || run.repository !== repository.root || !traitsOf(run).startsAfresh) return [];
    const { policy, path } = record.spec<PlanSpec>();
    return policy.unattended && planIdOf(path) ? [run] : [];
  });
}

/** A server that starts fires what it has missed, before anyone can tell it of a pause. */
function wasPausedAt(home: Home, { name, unsent, pausedUntil }: SavedSchedule, at: Date): boolean {
  const isPaused = !!unsent?.pause || (!!pausedUntil && at.getTime() <= Date.parse(pausedUntil));
  return isPaused && !wasTriggeredAt(home, name, at);
}
