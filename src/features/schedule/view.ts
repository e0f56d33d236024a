// How a schedule stands, from this home's files alone. `status`, `doctor` and `schedule list` all show this.

import { countOf, shellWord } from '../../base/text/plain.js';
import { commandFor } from '../../model/moves.js';
import { isBatch } from '../../model/status/batch.js';
import type { Status } from '../../model/status/common.js';
import { isSignedOut, needsOwner } from '../../model/status/common.js';
import { isPlanning } from '../../model/status/planning.js';
import { isAlive } from '../../system/process/identity.js';
import { readState } from '../../system/server/state.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { Firing, SavedSchedule, ScheduleState } from '../../system/store/schedules.js';
import { listSchedules, readFiring, readScheduleState } from '../../system/store/schedules.js';

export interface ScheduleView {
  name: string;
  repository: string;
  host: string;
  /** As Temporal has it, if someone has changed it there. */
  cron: string;
  timezone: string;
  /** What each night starts from. Only its own host knows this and its flags. */
  branch: string | null;
  /** Whether Improve chose that branch, for a schedule of an earlier release. */
  isBranchChosen: boolean;
  flags: string[];
  paused: boolean;
  next: string | null;
  /** The id of its latest firing, and why that could not start, if so. */
  last: string | null;
  failure: string | null;
  /** What became of that firing. */
  summary: string | null;
  /** Firings that were dropped since the one before it, because one was still open. */
  skipped: number;
  /** Firings that were due while Improve was down, up to ten. */
  missed: number;
  /** Which plans that night left out, and why. */
  warnings: string[];
  /** Whether that night waits for a person, so that later ones are skipped. */
  isHeldUp: boolean;
  /** What keeps it from working. */
  trouble: { text: string; next: string } | null;
}

export function ownScheduleViews(home: Home): ScheduleView[] {
  return listSchedules(home).map((saved) => ownScheduleView(home, saved));
}

export function ownScheduleView(home: Home, saved: SavedSchedule): ScheduleView {
  const { name, repository, branch = saved.options.base ?? null, isBranchChosen = false, unsent } = saved;
  const state = readScheduleState(home, name) ?? stateBeforeAnyAnswer(saved);
  const paused = state.paused || !!unsent?.pause;
  const server = readState(home);
  const isUp = isAlive(server?.supervisor) && !server?.failure;
  const { last, failure } = latestFiring(state, readFiring(home, name));
  const night = last ? new RunRecord(home, last).statusIfWhole() : null;
  const holder = night ? holdingUp(home, night) : undefined;
  const isAsSaved = unsent?.times || (saved.timesAsSent ?? state.times) === state.times;
  const view: ScheduleView = {
    ...viewOfState(name, { ...state, paused, last, failure }, { repository, host: home.host() }),
    ...(isAsSaved && { cron: saved.cron }),
    ...(unsent?.times && { timezone: saved.timezone, next: null }),
    branch,
    isBranchChosen,
    flags: flagsOf(saved),
    summary: night && (night.phase === 'finished' ? night.detail : 'It is still running.'),
    warnings: night?.warnings ?? [],
    isHeldUp: !!holder,
    missed: isUp || paused ? 0 : state.next.filter((time) => Date.parse(time) < Date.now()).length,
  };
  return { ...view, trouble: troubleOf(view, state, { isUp, holder, home }) };
}

/** What any host can know of a schedule. */
export function viewOfState(
  name: string,
  state: ScheduleState,
  owner: { repository: string; host: string },
): ScheduleView {
  const { times, timezone, paused, last, failure, isLost, skippedEver, skippedBefore } = state;
  return {
    name,
    repository: owner.repository,
    host: owner.host,
    cron: times,
    timezone,
    branch: null,
    isBranchChosen: false,
    flags: [],
    paused,
    next: paused ? null : (state.next.find((time) => Date.parse(time) > Date.now() - 1000) ?? null),
    last,
    failure: isLost ? LOST : failure,
    summary: null,
    skipped: skippedEver - skippedBefore,
    missed: 0,
    warnings: [],
    isHeldUp: false,
    trouble: null,
  };
}

export function stateBeforeAnyAnswer({ cron, timezone, timesAsSent }: SavedSchedule): ScheduleState {
  const times = timesAsSent ?? cron;
  return {
    isLost: false,
    paused: false,
    times,
    timezone,
    next: [],
    last: null,
    failure: null,
    skippedEver: 0,
    skippedBefore: 0,
  };
}

/** Temporal names a firing for its schedule and its second. */
export function firingTime(id: string, name: string): Date | null {
  const at = new Date(id.slice(name.length + 1));
  return !Number.isNaN(at.getTime()) && id === `${name}-${at.toISOString().replace('.000Z', 'Z')}` ? at : null;
}

const LOST = 'Temporal has lost it.';

function latestFiring(state: ScheduleState, firing: Firing | null): Pick<ScheduleState, 'last' | 'failure'> {
  const noted = firing?.turnedAway ?? firing?.id ?? '';
  if (!firing || (state.last && state.last > noted)) return { last: state.last, failure: state.failure };
  return { last: firing.id, failure: firing.failure };
}

function troubleOf(
  { name, paused, failure, missed, next }: ScheduleView,
  state: ScheduleState,
  { isUp, holder, home }: { isUp: boolean; holder: Status | undefined; home: Home },
): ScheduleView['trouble'] {
  if (state.isLost) return { text: LOST, next: `improve schedule unpause ${name}` };
  if (paused) return null;
  if (!isUp) {
    const lost = missed
      ? `It has missed ${countOf(missed, 'night')}${missed === state.next.length ? ' or more' : ''}, and`
      : 'It';
    return { text: `${lost} cannot fire while Improve is down.`, next: 'improve up' };
  }
  if (failure) return { text: `Its last night could not start. ${failure}`, next: `improve schedule trigger ${name}` };
  if (holder)
    return {
      text: `Its last night waits, and later ones are skipped. ${holder.detail ?? 'Its sign-in has failed.'}`,
      next: commandFor('continue', holder.id),
    };
  const hasEnded = !next && readScheduleState(home, name) && !state.next.length;
  return hasEnded
    ? { text: 'It will never fire again.', next: `improve schedule edit ${name} --cron EXPRESSION` }
    : null;
}

/** The part of an open night that only a person can get going. */
function holdingUp(home: Home, night: Status): Status | undefined {
  if (night.phase === 'finished') return undefined;
  if (night.phase === 'waiting') return needsOwner(night) ? night : undefined;
  if (!isBatch(night) && isSignedOut(night)) return night;
  const parts = isBatch(night) ? night.entries.filter(({ state }) => state === 'working').map(({ run }) => run) : [];
  if (isPlanning(night) && night.batch) parts.push(night.batch);
  return parts
    .flatMap((id) => new RunRecord(home, id).statusIfWhole() ?? [])
    .flatMap((part) => holdingUp(home, part) ?? [])[0];
}

function flagsOf({ options, choice, audit, label }: SavedSchedule): string[] {
  const { unattended: _, base: __, ...given } = { ...options, ...choice, label, audit: audit?.join(' ') };
  return Object.entries(given).flatMap(([key, value]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`).replace('grants', 'grant')}`;
    if (value === undefined || value === false) return [];
    return value === true || value === '' ? [flag] : [value].flat().map((one) => `${flag} ${shellWord(String(one))}`);
  });
}
