// A limit on how many jobs of a kind run at once. A place is held by the job itself, so it outlasts the worker too.
// Each job has a ticket: a link to its folder, named for the moment that it came and the process that brought it.

import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { linkTarget, listFolder, makeFolder, readJsonIfWhole, writeJson } from '../../base/files.js';
import { identify, isAlive, type ProcessIdentity } from './identity.js';
import { type JobClaim, jobFiles } from './job-files.js';

const POLL_MS = 100;

export interface Queue {
  folder: string;
  limit: number;
  /** For the status: what waits, and why. */
  label: string;
  why: string;
}

interface Waiting extends Pick<Queue, 'label' | 'why'> {
  since: string;
  waiter: ProcessIdentity;
}

let lastArrival = 0;

/** Waits, in order of arrival, until the job may start. Call the result when you stop watching that job. */
export async function takePlace(queue: Queue, job: string, signal?: AbortSignal): Promise<() => void> {
  const { folder, limit, label, why } = queue;
  const waiter = identify(process.pid);
  const files = jobFiles(job);
  lastArrival = Math.max(lastArrival + 1, Date.now() * 1000);
  const ticket = [lastArrival, waiter.pid, waiter.born, randomUUID()].join('+');
  symlinkSync(job, join(makeFolder(folder), ticket));
  const leave = (): void => {
    if (!isRunning(job)) rmSync(join(folder, ticket), { force: true });
  };
  try {
    for (let isFirst = true; !hasRoom(folder, ticket, limit); isFirst = false) {
      if (isFirst) writeJson(files.waiting, { label, why, since: new Date().toISOString(), waiter } satisfies Waiting);
      await sleep(POLL_MS, undefined, { signal });
    }
    return leave;
  } catch (error) {
    leave();
    throw error;
  } finally {
    rmSync(files.waiting, { force: true });
  }
}

export function waitingJobs(jobsFolder: string): Waiting[] {
  return listFolder(jobsFolder)
    .flatMap((key) => readJsonIfWhole<Waiting>(jobFiles(join(jobsFolder, key)).waiting) ?? [])
    .filter(({ waiter }) => isAlive(waiter));
}

function hasRoom(folder: string, own: string, limit: number): boolean {
  let ahead = 0;
  for (const ticket of listFolder(folder).filter((other) => other < own)) {
    const [, pid, born = ''] = ticket.split('+');
    const job = linkTarget(join(folder, ticket));
    const isToCome = !!job && !existsSync(jobFiles(job).claim) && isAlive({ pid: Number(pid), born });
    if (!isToCome && !(job && isRunning(job))) rmSync(join(folder, ticket), { force: true });
    else if (++ahead >= limit) return false;
  }
  return true;
}

function isRunning(job: string): boolean {
  const files = jobFiles(job);
  return !existsSync(files.exit) && isAlive(readJsonIfWhole<JobClaim>(files.claim)?.runner);
}
