// A schedule's firing carries no arguments of its own, so `improve schedule trigger` leaves its mark here.

import { rmSync } from 'node:fs';
import { entryAt, writeAtomically } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Home } from './home.js';

/** Temporal skips a trigger while the last firing is open, and its mark must not wait for someone else's. */
const LIFETIME_MS = 60_000;

export function noteTrigger(home: Home, schedule: string): void {
  writeAtomically(fileOf(home, schedule), '');
}

export function wasTriggeredAt(home: Home, schedule: string, at: Date): boolean {
  const mark = entryAt(fileOf(home, schedule));
  return !!mark && Math.abs(at.getTime() - mark.mtimeMs) < LIFETIME_MS;
}

export function forgetTrigger(home: Home, schedule: string): void {
  rmSync(fileOf(home, schedule), { force: true });
}

function fileOf(home: Home, schedule: string): string {
  return home.path('triggers', safeName(schedule));
}
