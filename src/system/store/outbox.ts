// A command leaves its workflow here, and the home's worker starts it. So a command that is killed loses no run, and
// none has to load Temporal's client, which costs more than everything else that it does.
import { existsSync, rmSync } from 'node:fs';
import { listFolder, makeFolder, readJson, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { WorkInput } from '../../model/inputs.js';
import type { Home } from './home.js';

export interface WorkflowStart {
  type: string;
  id: string;
  title: string;
  input: WorkInput;
}

export function outboxFolder(home: Home): string {
  return makeFolder(home.path('outbox'));
}

export function post(home: Home, start: WorkflowStart): void {
  writeJson(fileOf(home, start.id), start);
}

export function isPosted(home: Home, id: string): boolean {
  return existsSync(fileOf(home, id));
}

export function posted(home: Home): WorkflowStart[] {
  const files = listFolder(home.path('outbox')).filter((name) => name.endsWith('.json'));
  return files.flatMap((name) => readJson<WorkflowStart>(home.path('outbox', name)) ?? []);
}

export function markStarted(home: Home, id: string): void {
  rmSync(fileOf(home, id), { force: true });
}

function fileOf(home: Home, id: string): string {
  return home.path('outbox', `${safeName(id)}.json`);
}
