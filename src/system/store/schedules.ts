import { rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import {
  entryAt,
  listFolder,
  readIfPresent,
  readJson,
  readJsonIfWhole,
  writeAtomically,
  writeJson,
} from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import type { AgentChoice } from '../../model/agent-choice.js';
import type { OwnerOptions } from '../../model/options.js';
import { withLock } from '../process/lock.js';
import type { Home } from './home.js';
import type { Settings } from './settings.js';

/** What a schedule's firings need and Temporal must not hold. */
export interface SavedSchedule {
  name: string;
  cron: string;
  timezone: string;
  repository: string;
  /** Without `base`, which is `branch`. */
  options: OwnerOptions;
  /** What each night starts from: a branch, or whatever `--base` named. Earlier releases stored none. */
  branch?: string;
  /** Set if Improve chose that branch, for a schedule that had none. */
  isBranchChosen?: boolean;
  /** The arguments of `improve run`, if each firing audits first. */
  audit: string[] | null;
  /** The label of the issues that each firing plans and executes. */
  label?: string;
  env: Env;
  choice?: AgentChoice;
  /** Whom to tell if a firing cannot even read the settings. */
  notify?: Settings['notify'];
  /** Its times in words as Temporal first had them, to tell whether someone has changed them there. */
  timesAsSent?: string;
  /** What its owner has changed while the server was down. */
  unsent?: { times?: boolean; pause?: boolean };
  /** A firing that was due by then has been paused, and must not run late. */
  pausedUntil?: string;
}

/** What Temporal said of a schedule when it was last asked. Commands show this while the server is down. */
export interface ScheduleState {
  isLost: boolean;
  paused: boolean;
  /** In words, or as a cron expression. */
  times: string;
  timezone: string;
  next: string[];
  /** The id of its latest firing, and why that could not start, if so. */
  last: string | null;
  failure: string | null;
  /** Temporal's count of all the firings that it has skipped, now and just before the latest one. */
  skippedEver: number;
  skippedBefore: number;
}

/** The worker's own note of the latest firing that reached it. */
export interface Firing {
  id: string | null;
  failure: string | null;
  /** A later one that was turned away because the schedule was paused. It is no night. */
  turnedAway?: string;
}

export function saveSchedule(home: Home, schedule: SavedSchedule): void {
  writeJson(fileOf(home, schedule.name), schedule);
}

export function readSchedule(home: Home, name: string): SavedSchedule | null {
  return readJson(fileOf(home, name));
}

export function listSchedules(home: Home): SavedSchedule[] {
  const files = listFolder(home.path('schedules')).filter((name) => name.endsWith('.json'));
  return files.sort().flatMap((name) => readJson<SavedSchedule>(home.path('schedules', name)) ?? []);
}

/** Commands and the worker both change a schedule. */
export function withScheduleLock<T>(home: Home, work: () => Promise<T> | T): Promise<T> {
  return withLock(home.path('locks', 'schedules'), work);
}

export function saveScheduleState(home: Home, name: string, state: ScheduleState): void {
  if (!isDeepStrictEqual(state, readScheduleState(home, name))) writeJson(fileOf(home, name, 'state'), state);
}

export function readScheduleState(home: Home, name: string): ScheduleState | null {
  return readJsonIfWhole(fileOf(home, name, 'state'));
}

export function noteFiring(home: Home, name: string, firing: Firing): void {
  writeJson(fileOf(home, name, 'firing'), firing);
}

export function notePausedFiring(home: Home, name: string, turnedAway: string): void {
  noteFiring(home, name, { id: null, failure: null, ...readFiring(home, name), turnedAway });
}

export function readFiring(home: Home, name: string): Firing | null {
  return readJsonIfWhole(fileOf(home, name, 'firing'));
}

export function forgetSchedule(home: Home, name: string): void {
  for (const ending of ['json', 'state', 'firing']) rmSync(fileOf(home, name, ending), { force: true });
}

/** Until Temporal has been told. */
export function noteRemoval(home: Home, name: string, isPending: boolean): void {
  if (isPending) writeAtomically(fileOf(home, name, 'removed'), name);
  else rmSync(fileOf(home, name, 'removed'), { force: true });
}

export function pendingRemovals(home: Home): string[] {
  const files = listFolder(home.path('schedules')).filter((name) => name.endsWith('.removed'));
  return files.flatMap((name) => readIfPresent(home.path('schedules', name))?.toString() ?? []);
}

export function scheduleFileTime(home: Home, name: string): number {
  return entryAt(fileOf(home, name))?.mtimeMs ?? Date.now();
}

function fileOf(home: Home, name: string, ending = 'json'): string {
  return home.path('schedules', `${safeName(name)}.${ending}`);
}
