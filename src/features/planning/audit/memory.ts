// What earlier audits of a repository settled, so that a nightly one does not pay for the same finding again.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../../../base/files.js';
import { sha256 } from '../../../base/ids.js';
import { squeeze } from '../../../base/text/plain.js';
import { bullets, quote } from '../../../engine/prompts.js';
import { Backlog } from '../../../system/backlog/folder.js';
import { withLock } from '../../../system/process/lock.js';
import type { PlanningContext } from '../spec.js';
import type { Lead } from './replies.js';

const MAX_MEMORIES = 500;
const MAX_IN_PROMPT = 60;

export interface Memory {
  fingerprint: string;
  title: string;
  fate: 'rejected' | 'planned' | 'unplannable';
  /** Why; for a planned one, the plan's path. */
  detail: string;
}

/** A model words a finding anew each time, but quotes the same code. Once that code changes, the finding is new. */
export function fingerprintOf({ category, evidence: [first] }: Lead): string {
  return sha256(JSON.stringify([category, first?.file, squeeze(first?.quote ?? '')])).slice(0, 16);
}

/** Those that still hold: a plan that was deleted, or is DONE with the fault still there, settles nothing. */
export function recall(context: PlanningContext): Memory[] {
  const backlog = new Backlog(context.repository.root, context.spec.settings.plans);
  const stands = (path: string): boolean =>
    existsSync(join(backlog.root, path)) && backlog.rowOf(path)?.status !== 'DONE';
  return (readJson<Memory[]>(fileOf(context)) ?? []).filter(({ fate, detail }) => fate !== 'planned' || stands(detail));
}

export function remember(context: PlanningContext, memories: Memory[]): Promise<void> {
  return withLock(context.home.lock('findings', context.repository.root), () => {
    const all = [...(readJson<Memory[]>(fileOf(context)) ?? []), ...memories];
    const latest = new Map(all.map((memory) => [memory.fingerprint, memory]));
    writeJson(fileOf(context), [...latest.values()].slice(-MAX_MEMORIES));
  });
}

export function describeRejections(context: PlanningContext): string {
  const rejected = recall(context).filter(({ fate }) => fate === 'rejected');
  return quote('rejected', bullets(rejected.slice(-MAX_IN_PROMPT).map(({ title, detail }) => `${title}: ${detail}`)));
}

function fileOf({ home, repository }: PlanningContext): string {
  return home.path('findings', `${sha256(repository.root).slice(0, 16)}.json`);
}
