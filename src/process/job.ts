import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { listFolder, makeFolder, readJson, writeAtomically, writeOnce } from '../store/files.js';
import { isAlive, killTree, type ProcessIdentity, terminate } from './identity.js';
import { closedMarker, exitWithoutOutput, type JobClaim, type JobExit, type JobSpec, jobFiles } from './job-files.js';

const RUNNER = fileURLToPath(new URL('./runner.js', import.meta.url));
const POLL_MS = 25;
const POLLS_PER_TICK = 20;

export interface Watch {
  /** Ends the watching. The job goes on. */
  signal?: AbortSignal;
  /** Called about twice a second while the job runs. */
  onTick?: () => void;
}

/**
 * Starts the job if its folder is unclaimed, else attaches to it, and waits for its end.
 * However many callers do this, at once or across crashes, the command runs once.
 */
export async function runJob(folder: string, describe: () => Promise<JobSpec>, watch: Watch = {}): Promise<JobExit> {
  const files = jobFiles(folder);
  if (!existsSync(files.claim)) await start(folder, await describe(), watch.signal);

  for (let poll = 1; ; poll++) {
    const exit = readJson<JobExit>(files.exit);
    if (exit) return exit;
    if (poll % POLLS_PER_TICK === 0) {
      if (isAlive(readJson<JobClaim>(files.claim)?.runner)) watch.onTick?.();
      else bury(folder);
    }
    await sleep(POLL_MS, undefined, { signal: watch.signal });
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
      bury(folder);
    }),
  );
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
    const claim = readJson<JobClaim>(jobFiles(folder).claim);
    return claim ? [{ key, folder, claim, exit: readJson<JobExit>(jobFiles(folder).exit) }] : [];
  });
  return jobs.sort((a, b) => a.claim.startedAt.localeCompare(b.claim.startedAt));
}

async function start(folder: string, spec: JobSpec, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  makeFolder(folder);
  const runner = spawn(process.execPath, [RUNNER, folder], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  let gone = false;
  for (const event of ['exit', 'error']) {
    runner.once(event, () => {
      gone = true;
    });
  }
  runner.stdin.on('error', () => {}).end(JSON.stringify(spec));
  runner.unref();

  while (!existsSync(jobFiles(folder).claim)) {
    if (gone) throw new Error(`The process that runs "${spec.label}" could not start.`);
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Settles a job whose runner is gone, unless the runner did so as its last act. */
function bury(folder: string): void {
  const files = jobFiles(folder);
  if (existsSync(files.exit)) return;
  const group = readJson<ProcessIdentity>(files.group);
  if (group) killTree(group);
  writeOnce(files.exit, JSON.stringify(exitWithoutOutput('died')));
}
