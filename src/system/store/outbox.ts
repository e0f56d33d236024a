// A command marks its record here, and the home's worker starts the workflow. So a command that is killed loses no run,
// and none has to load Temporal's client, which costs more than everything else that it does.
// Only a file's name counts: what to start is read from the record.

import { existsSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { listFolder, makeFolder, readIfPresent, writeAtomically, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Home } from './home.js';
import { RunRecord } from './records.js';

export function outboxFolder(home: Home): string {
  return makeFolder(home.path('outbox'));
}

export function post(home: Home, id: string): void {
  writeJson(fileOf(home, id), { id });
}

export function isPosted(home: Home, id: string): boolean {
  return existsSync(fileOf(home, id));
}

export function posted(home: Home): RunRecord[] {
  const files = listFolder(home.path('outbox')).filter((name) => name.endsWith('.json'));
  return files.map((name) => new RunRecord(home, basename(name, '.json')));
}

export function unpost(home: Home, id: string): void {
  rmSync(fileOf(home, id), { force: true });
}

export function noteStartFailure(record: RunRecord, cause: string): void {
  writeAtomically(record.path('start-failure'), cause);
}

/** Why the last try to start a run that is still posted failed. */
export function startFailureOf(record: RunRecord): string | null {
  return (isPosted(record.home, record.id) && readIfPresent(record.path('start-failure'))?.toString()) || null;
}

function fileOf(home: Home, id: string): string {
  return home.path('outbox', `${safeName(id)}.json`);
}
