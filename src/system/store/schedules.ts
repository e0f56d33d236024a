import { listFolder, readJson, remove, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import type { AgentChoice } from '../../model/agent-choice.js';
import type { OwnerOptions } from '../../model/options.js';
import type { Home } from './home.js';
import type { Settings } from './settings.js';

/** What a schedule's firings need and Temporal must not hold. */
export interface SavedSchedule {
  name: string;
  cron: string;
  timezone: string;
  repository: string;
  options: OwnerOptions;
  /** The arguments of `improve run`, if each firing audits first. */
  audit: string[] | null;
  /** The label of the issues that each firing plans and executes. */
  label?: string;
  env: Env;
  choice?: AgentChoice;
  /** Whom to tell if a firing cannot even read the settings. */
  notify?: Settings['notify'];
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

export function forgetSchedule(home: Home, name: string): Promise<void> {
  return remove(fileOf(home, name));
}

function fileOf(home: Home, name: string): string {
  return home.path('schedules', `${safeName(name)}.json`);
}
