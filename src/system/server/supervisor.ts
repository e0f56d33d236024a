import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, truncateSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isTurnedOff } from '../../base/environment.js';
import { entryAt, readJsonIfWhole, readSlice, writeAtomically, writeJson } from '../../base/files.js';
import type { Build } from '../../base/package.js';
import { buildInfo, packagePath } from '../../base/package.js';
import type { Env } from '../../base/programs.js';
import { nodeProgram } from '../../base/programs.js';
import { oneLine } from '../../base/text/plain.js';
import { identify, isAlive, killGroup, type ProcessIdentity } from '../process/identity.js';
import { tryLock } from '../process/lock.js';
import { whenThereIsRoom } from '../process/log-writer.js';
import { findBubblewrap } from '../sandbox/bubblewrap.js';
import type { Home } from '../store/home.js';
import { chooseAccess } from './access.js';
import { addressOf, choosePorts } from './dev-server.js';
import type { ServerOrder } from './start-temporal.js';
import { readState, type ServerState, stateFile, supervisorLock } from './state.js';
import { taskQueueOf } from './target.js';

/** The Temporal CLI to run a server with, or the cluster that takes its place. */
export type Backend = { temporal: string } | { address: string; namespace: string };

type ServiceName = 'server' | 'worker';

const FAILED_STARTS_TO_REPORT = 3;
const UPKEEP_MS = 1000;
const MAX_LOG_BYTES = 5 * 1024 * 1024;

/**
 * Keeps a server and a worker alive until the signal, because nobody is there at night to restart them.
 * Both are built to survive SIGKILL, so that is also how they are stopped. False if another supervisor has the home.
 */
export async function supervise(
  home: Home,
  env: Env,
  backend: Backend,
  asked: AbortSignal,
  onLine?: (line: string) => void,
): Promise<boolean> {
  const release = tryLock(supervisorLock(home));
  if (!release) return false;
  // A second server on one database starts without complaint and then hangs, so a dead supervisor's pair goes first.
  await stopServices(readState(home));

  const embedded = 'temporal' in backend;
  const withUi = embedded && !isTurnedOff(env.IMPROVE_UI);
  const state: ServerState = {
    supervisor: identify(process.pid),
    digest: buildInfo().digest,
    node: process.execPath,
    home: home.root,
    embedded,
    ...(embedded ? { address: '', namespace: 'default' } : backend),
    taskQueue: taskQueueOf(env),
    ui: embedded ? null : (env.IMPROVE_UI_URL ?? null),
    server: null,
    worker: null,
    failure: null,
  };
  const publish = (): Promise<void> => whenThereIsRoom(() => writeJson(stateFile(home), state));
  const [hasMoved, moved] = [home.watchPlace(), new AbortController()];
  const signal = AbortSignal.any([asked, moved.signal]);
  let workerDigest = state.digest;
  const upkeep = setInterval(() => {
    // The next command starts another pair where the home is now.
    if (hasMoved()) return moved.abort();
    if (!readState(home)) void publish();
    // After an upgrade in place, the old worker would load new files.
    const installed = readJsonIfWhole<Build>(packagePath('dist/build.json'))?.digest ?? workerDigest;
    if (installed !== workerDigest) killGroup(state.worker);
    workerDigest = installed;
    for (const name of ['server', 'worker'] as const) void whenThereIsRoom(() => limitLog(home, name));
  }, UPKEEP_MS);

  async function keepAlive(
    name: ServiceName,
    start: () => Promise<{ child: ChildProcess; ready: Promise<boolean> }>,
  ): Promise<void> {
    for (let failures = 0; !signal.aborted; ) {
      const { child, ready } = await start();
      const ended = new Promise<false>((resolve) =>
        child.once('exit', () => resolve(false)).once('error', () => resolve(false)),
      );
      const service = { ...identify(Number(child.pid)), ready: false };
      state[name] = service;
      if (signal.aborted) break;
      await publish();
      service.ready = await Promise.race([ready, ended]);
      failures = service.ready ? 0 : failures + 1;
      if (service.ready) state.failure = null;
      if (failures >= FAILED_STARTS_TO_REPORT) state.failure = `The ${name} does not start: ${lastWords(home, name)}`;
      await publish();
      await ended;
      // A dead worker's git commands must not run on beside their retries. Jobs have their own groups.
      if (child.pid) killGroup(service);
      await sleep(Math.min(5000, 100 * 2 ** failures), undefined, { signal }).catch(() => {});
    }
  }

  const launch = async (name: ServiceName, script: string, args: string[], childEnv: Env): Promise<ChildProcess> => {
    const log = await whenThereIsRoom(() => openLog(home, name));
    const child = spawn(nodeProgram(), [packagePath(script), ...args], {
      cwd: home.root,
      env: { ...childEnv, IMPROVE_HOME: home.root },
      detached: true,
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    return child;
  };

  /** Before each start, since a port may have been taken, or bubblewrap removed. */
  const placeServer = async (): Promise<Omit<ServerOrder, 'temporal'>> => {
    const [ports, bubblewrap] = await Promise.all([choosePorts(home), findBubblewrap(env)]);
    const address = addressOf(ports.grpc);
    const access = chooseAccess(env, bubblewrap !== null);
    if (state.address !== address || state.access !== access) killGroup(state.worker);
    Object.assign(state, { address, access, ui: withUi ? `http://${addressOf(ports.ui)}` : null });
    return { ports, withUi, bubblewrap: bubblewrap?.program ?? null };
  };

  const startServer = (temporal: string) => async () => {
    const order: ServerOrder = { ...(await placeServer()), temporal };
    // A soft memory limit suits a server with one user.
    const serverEnv = { PATH: env.PATH, HOME: env.HOME, USER: env.USER, TZ: env.TZ, GOMEMLIMIT: '200MiB' };
    const child = await launch('server', 'dist/src/system/server/front.js', [JSON.stringify(order)], serverEnv);
    const ready = new Promise<boolean>((resolve) =>
      child.once('message', (started: ProcessIdentity) => {
        state.temporal = started;
        resolve(true);
      }),
    );
    return { child, ready };
  };

  const startWorker = async () => {
    const args = state.access ? [state.address, state.access] : [];
    const child = await launch('worker', 'dist/worker/main.js', args, env);
    child.on('message', (message: string) => message !== 'ready' && onLine?.(message));
    return { child, ready: new Promise<boolean>((resolve) => child.once('message', () => resolve(true))) };
  };

  if (embedded) await placeServer();
  signal.addEventListener('abort', () => void stopServices(state));
  await Promise.all([embedded && keepAlive('server', startServer(backend.temporal)), keepAlive('worker', startWorker)]);
  clearInterval(upkeep);
  await stopServices(state);
  release();
  return true;
}

export async function stopServices(state: ServerState | null): Promise<void> {
  const services = [state?.worker, state?.server];
  services.forEach(killGroup);
  while ([...services, state?.temporal].some(isAlive)) await sleep(10);
}

function openLog(home: Home, name: ServiceName): number {
  return openSync(home.path('server', `${name}.log`), 'a', 0o600);
}

/** In place, since its writer keeps it open. */
function limitLog(home: Home, name: ServiceName): void {
  const file = home.path('server', `${name}.log`);
  if ((entryAt(file)?.size ?? 0) <= MAX_LOG_BYTES) return;
  const end = readSlice(file, -MAX_LOG_BYTES, MAX_LOG_BYTES);
  truncateSync(file);
  writeAtomically(`${file}.1`, end);
}

function lastWords(home: Home, name: ServiceName): string {
  const file = home.path('server', `${name}.log`);
  return `${oneLine(readSlice(file, -400, 400).toString(), 400)} (see ${file})`;
}
