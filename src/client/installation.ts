import { resolve } from 'node:path';
import { portableEnvironment } from '../base/environment.js';
import { findRepository, openRepository } from '../system/git/repository.js';
import { endJobs } from '../system/process/job.js';
import { backendFor, ensureUp, shutDown, untilServing } from '../system/server/control.js';
import { refuseDowngrade } from '../system/server/newest-build.js';
import type { ServerState } from '../system/server/state.js';
import { supervise } from '../system/server/supervisor.js';
import { unfinishedRecords } from '../system/store/records.js';
import type { Caller } from './caller.js';

export interface Installation {
  address: string;
  ui: string | null;
  /** Temporal's own process. Null on a cluster. */
  serverPid: number | null;
  workerPid: number | null;
}

export interface ServeOptions {
  repositories?: string[];
  signal: AbortSignal;
  onReady?: (installation: Installation) => void;
}

/** Starts the server and the worker in the background, and lets them serve these repositories, or the current one. */
export async function up(caller: Caller, repositories: string[] = []): Promise<Installation> {
  await register(caller, repositories);
  return describe(await ensureUp(caller.home, caller.env, caller.say));
}

/** Like `up`, but supervises them from this process until the signal, for systemd, launchd or a container. */
export async function serve(caller: Caller, { repositories = [], signal, onReady }: ServeOptions): Promise<void> {
  const { home, env, say } = caller;
  await register(caller, repositories);
  const backend = await backendFor(home, env, say);
  for (let isOurs = false; !isOurs && !signal.aborted; ) {
    refuseDowngrade(home);
    await shutDown(home);
    const supervising = supervise(home, portableEnvironment(env), backend, signal);
    const ready = untilServing(home, signal).then((state) => onReady?.(describe(state)));
    isOurs = await Promise.race([supervising, ready.then(() => supervising)]);
  }
}

/** Stops the server and the worker. Running agents keep working, and are picked up by the next `up`, unless `force` ends them. */
export async function down(
  { home }: Caller,
  { force = false } = {},
): Promise<{ stopped: boolean; agentsLeft: number }> {
  const stopped = await shutDown(home);
  const records = unfinishedRecords(home);
  if (force) await Promise.all(records.map((record) => endJobs(record.path('jobs'))));
  return { stopped, agentsLeft: records.flatMap((record) => record.live()).filter(({ waiting }) => !waiting).length };
}

async function register({ home, cwd, env }: Caller, paths: string[]): Promise<void> {
  const opening = paths.length
    ? paths.map((path) => openRepository(resolve(cwd, path), env))
    : [findRepository(cwd, env)];
  for (const repository of await Promise.all(opening)) if (repository) home.register(repository.root);
}

function describe({ address, ui, temporal, worker }: ServerState): Installation {
  return { address, ui, serverPid: temporal?.pid ?? null, workerPid: worker?.pid ?? null };
}
