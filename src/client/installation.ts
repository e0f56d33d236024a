import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { portableEnvironment } from '../base/environment.js';
import { Refusal } from '../base/errors.js';
import { oneLine } from '../base/text/plain.js';
import { ownScheduleViews } from '../features/schedule/view.js';
import { findRepository, openRepository } from '../system/git/repository.js';
import { endJobs } from '../system/process/job.js';
import { backendFor, ensureUp, shutDown, untilServing, wasReplaced } from '../system/server/control.js';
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
  /** Hears a line whenever some work starts, waits or ends. */
  onLine?: (line: string) => void;
  /** The address on which the worker serves the SDK's Prometheus metrics. */
  metrics?: string;
}

/** Starts the server and the worker in the background, and lets them serve these repositories, or the current one. */
export async function up(caller: Caller, repositories: string[] = []): Promise<Installation> {
  await register(caller, repositories);
  return describe(await ensureUp(caller.home, caller.env, caller.say));
}

/**
 * Like `up`, but supervises them from this process until the signal, for systemd, launchd or a container.
 * `replaced` means that another version's command has sent that signal, and that the service should start again.
 */
export async function serve(caller: Caller, options: ServeOptions): Promise<{ replaced: boolean }> {
  const { home, say } = caller;
  const { repositories = [], signal, onReady, onLine, metrics = caller.env.IMPROVE_METRICS } = options;
  const env = { ...caller.env, ...(metrics && { IMPROVE_METRICS: metricsAddress(metrics) }) };
  await register(caller, repositories);
  const backend = await backendFor(home, env, say);
  for (let isOurs = false; !isOurs && !signal.aborted; ) {
    refuseDowngrade(home);
    await shutDown(home);
    const supervising = supervise(home, portableEnvironment(env), backend, signal, onLine);
    const ready = untilServing(home, signal).then((state) => onReady?.(describe(state)));
    isOurs = await Promise.race([supervising, ready.then(() => supervising)]);
  }
  return { replaced: wasReplaced(home) };
}

/** Stops the server and the worker. Running agents keep working, and are picked up by the next `up`, unless `force` ends them. */
export async function down(
  { home }: Caller,
  { force = false } = {},
): Promise<{ stopped: boolean; agentsLeft: number; schedules: string[] }> {
  const stopped = await shutDown(home);
  const records = unfinishedRecords(home);
  if (force) await Promise.all(records.map((record) => endJobs(record.path('jobs'))));
  return {
    stopped,
    agentsLeft: records.flatMap((record) => record.live()).filter(({ waiting }) => !waiting).length,
    schedules: ownScheduleViews(home).flatMap(({ name, paused }) => (paused ? [] : name)),
  };
}

/** Temporal's SDK takes only a numeric address. */
function metricsAddress(given: string): string {
  const [, host = '', port = ''] = /^(?:(.*):)?(\d{1,5})$/.exec(given) ?? [];
  const address = !host || host === 'localhost' ? '127.0.0.1' : host;
  if (!isIP(address.replace(/^\[(.*)\]$/, '$1')) || !(Number(port) > 0 && Number(port) < 65_536)) {
    throw new Refusal(
      'bad_input',
      `--metrics takes an IP address and a port, such as 127.0.0.1:9464, not "${oneLine(given)}".`,
    );
  }
  return `${address}:${port}`;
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
