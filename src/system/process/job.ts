import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listFolder, makeFolder, readJson, readJsonIfWhole, writeAtomically, writeOnce } from '../../base/files.js';
import { isAlive, killTree, type ProcessIdentity, terminate } from './identity.js';
import { closedMarker, exitWithoutOutput, type JobClaim, type JobExit, type JobSpec, jobFiles } from './job-files.js';
import { type Queue, takePlace } from './queue.js';
import { takeRunner } from './spare-runners.js';

const POLL_MS = 100;
const TICK_MS = 500;
const DISMISSAL_MS = 70_000;

export interface Watch {
  /** Ends the watching. The job goes on. */
  signal?: AbortSignal;
  /** Called about twice a second while the job runs. */
  onTick?: () => void;
  /** What it must wait its turn in. */
  queue?: Queue;
}

/**
 * Starts the job if its folder is unclaimed, else attaches to it, and waits for its end.
 * However many callers do this, at once or across crashes, the command runs once.
 */
export async function runJob(folder: string, describe: () => Promise<JobSpec>, watch: Watch = {}): Promise<JobExit> {
  const isNew = !existsSync(jobFiles(folder).claim);
  const leave = isNew && watch.queue ? await takePlace(watch.queue, folder, watch.signal) : null;
  try {
    return await startOrAttach(folder, describe, watch);
  } finally {
    leave?.();
  }
}

async function startOrAttach(folder: string, describe: () => Promise<JobSpec>, watch: Watch): Promise<JobExit> {
  const files = jobFiles(folder);
  const runner = existsSync(files.claim) ? null : await start(folder, describe, watch.signal);
  // The files are polled, since the runner may be an earlier worker's. One of our own also wakes us as it ends.
  let wake = (): void => {};
  runner?.once('exit', () => wake());

  for (let tickAt = Date.now() + TICK_MS; ; ) {
    const exit = exitOf(folder);
    if (exit) return exit;
    if (Date.now() >= tickAt) {
      const claim = readJson<JobClaim>(files.claim);
      if (isAlive(claim?.runner)) watch.onTick?.();
      else if (claim) markDead(folder);
      else if (runner?.exitCode !== null || runner.signalCode)
        throw new Error(`The job ${basename(folder)} could not start.`);
      tickAt = Date.now() + TICK_MS;
    }
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, runner?.exitCode === null ? TICK_MS : POLL_MS);
    });
    watch.signal?.throwIfAborted();
  }
}

/** Ends every job in the folder with its process tree, and lets no other start there. */
export async function closeJobs(jobsFolder: string): Promise<void> {
  writeAtomically(closedMarker(jobsFolder), '');
  await endJobs(jobsFolder);
}

/** Ends the jobs that are running now. Their run finds them dead, as after a reboot. */
export async function endJobs(jobsFolder: string): Promise<void> {
  const running = listJobs(jobsFolder).filter(({ exit }) => !exit);
  await Promise.all(
    running.map(async ({ folder, claim }) => {
      await terminate(claim.runner);
      markDead(folder);
    }),
  );
}

/** Ends a job that is no longer needed, and leaves it time for what it runs afterwards. */
export async function dismissJob({ folder, claim }: Job): Promise<void> {
  writeAtomically(jobFiles(folder).dismissed, '');
  await terminate(claim.runner, DISMISSAL_MS);
  markDead(folder);
}

export interface Job {
  key: string;
  folder: string;
  claim: JobClaim;
  exit: JobExit | null;
}

/** Oldest first. */
export function listJobs(jobsFolder: string): Job[] {
  const jobs = listFolder(jobsFolder).flatMap((key) => {
    const folder = join(jobsFolder, key);
    const claim = readJsonIfWhole<JobClaim>(jobFiles(folder).claim);
    return claim ? [{ key, folder, claim, exit: exitOf(folder) }] : [];
  });
  return jobs.sort((a, b) => a.claim.startedAt.localeCompare(b.claim.startedAt));
}

/** If the note of its end is damaged, it counts as killed: a command is run again, and an agent's events still tell. */
function exitOf(folder: string): JobExit | null {
  const { exit } = jobFiles(folder);
  return existsSync(exit) ? (readJsonIfWhole<JobExit>(exit) ?? exitWithoutOutput('died')) : null;
}

/** Settles a job whose runner is gone, unless the runner did so as its last act. */
function markDead(folder: string): void {
  const files = jobFiles(folder);
  if (existsSync(files.exit)) return;
  const group = readJsonIfWhole<ProcessIdentity>(files.group);
  if (group) killTree(group);
  writeOnce(files.exit, JSON.stringify(exitWithoutOutput('died')));
}

async function start(folder: string, describe: () => Promise<JobSpec>, signal?: AbortSignal): Promise<ChildProcess> {
  signal?.throwIfAborted();
  makeFolder(folder);
  const runner = takeRunner();
  try {
    // If describing the job fails, the runner reads nothing and ends without a claim.
    runner.stdin.write(JSON.stringify({ ...(await describe()), folder }));
  } finally {
    runner.stdin.end();
  }
  return runner;
}
