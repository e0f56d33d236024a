import { spawn } from 'node:child_process';
import { closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { portableEnvironment, without } from '../../base/environment.js';
import { Refusal } from '../../base/errors.js';
import { entryAt, makeFolder, readJsonIfWhole, writeJson } from '../../base/files.js';
import { buildInfo, packagePath } from '../../base/package.js';
import type { Env } from '../../base/programs.js';
import { CHOICE_VARIABLES } from '../../model/agent-choice.js';
import { identify, isAlive, terminate } from '../process/identity.js';
import { holderOf, withLock } from '../process/lock.js';
import type { Home } from '../store/home.js';
import { socketsOf } from './dev-server.js';
import { refuseDowngrade } from './newest-build.js';
import { controlLock, isServing, readState, type ServerState, stateFile, supervisorLock } from './state.js';
import { type Backend, stopServices } from './supervisor.js';
import { taskQueueOf, usesCluster } from './target.js';

const START_DEADLINE_MS = 90_000;

type Say = (news: string) => void;

/** Returns once this home's server and worker are serving, having started them, or replaced another build's. */
export async function ensureUp(home: Home, env: Env, say: Say): Promise<ServerState> {
  const state = readState(home);
  if (state && isAlive(state.supervisor)) await requireSameServer(home, env, state);
  // Its home has moved, or an upgrade has removed its Node.
  const isElsewhere = (known: ServerState): boolean =>
    known.home !== home.root || (!!known.node && !entryAt(known.node));
  if (state && isServing(state) && state.digest === buildInfo().digest && !isElsewhere(state)) return state;

  return withLock(controlLock(home), async () => {
    refuseDowngrade(home);
    const running = holderOf(supervisorLock(home)) && readState(home);
    if (running && running.digest !== buildInfo().digest) {
      say('Replacing the worker of another Improve version. Running agents go on.');
      await replace(home, running);
    }
    if (running && isElsewhere(running)) await replace(home, running);
    if (holderOf(supervisorLock(home))) return untilServing(home);
    return untilServing(home, startDaemon(home, env, await backendFor(home, env, say)));
  });
}

/** Whether this process was told to end by `replace`, and not by `down` or by its service manager. */
export function wasReplaced(home: Home): boolean {
  return isDeepStrictEqual(readJsonIfWhole(home.path('server', 'replaced.json')), identify(process.pid));
}

async function replace(home: Home, { supervisor }: ServerState): Promise<void> {
  writeJson(home.path('server', 'replaced.json'), supervisor);
  await terminate(supervisor);
}

/** Stops the supervisor, the worker and the server. Jobs go on. */
export function shutDown(home: Home): Promise<boolean> {
  return withLock(controlLock(home), async () => {
    const supervisor = holderOf(supervisorLock(home));
    await terminate(supervisor);
    await stopServices(readState(home));
    for (const file of [stateFile(home), ...Object.values(socketsOf(home))]) rmSync(file, { force: true });
    return supervisor !== null;
  });
}

export async function backendFor(home: Home, env: Env, say: Say): Promise<Backend> {
  if (!usesCluster(home, env)) return { temporal: await (await import('./binary.js')).temporalFor(home, env, say) };
  const { address, namespace } = (await import('./cluster.js')).clusterSettings(env);
  return { address, namespace };
}

export async function untilServing(home: Home, signal?: AbortSignal): Promise<ServerState> {
  for (const deadline = Date.now() + START_DEADLINE_MS; Date.now() < deadline && !signal?.aborted; await sleep(20)) {
    const state = readState(home);
    if (state && isServing(state)) return state;
    if (state?.failure && isAlive(state.supervisor)) {
      // Its settings may be the cause, and the next command may bring better ones.
      if (state.supervisor.pid !== process.pid) await terminate(state.supervisor);
      throw new Refusal('server_failed', `${state.failure}. To find the cause, run: improve doctor`);
    }
  }
  throw new Refusal(
    'server_failed',
    `Temporal and the worker did not start. Their logs are in ${home.path('server')}.`,
  );
}

/** The signal says that it has crashed. */
function startDaemon(home: Home, env: Env, backend: Backend): AbortSignal {
  const crashed = new AbortController();
  const log = openSync(join(makeFolder(home.path('server')), 'supervisor.log'), 'w', 0o600);
  const daemon = spawn(process.execPath, [packagePath('dist/src/system/server/daemon.js'), JSON.stringify(backend)], {
    cwd: home.root,
    // One command's choice of agents is not for the work that Temporal starts later.
    env: { ...without(portableEnvironment(env), Object.values(CHOICE_VARIABLES)), IMPROVE_HOME: home.root },
    detached: true,
    stdio: ['ignore', 'ignore', log],
  });
  closeSync(log);
  daemon.once('exit', (code) => code !== 0 && crashed.abort()).unref();
  return crashed.signal;
}

async function requireSameServer(home: Home, env: Env, state: ServerState): Promise<void> {
  const wanted = usesCluster(home, env) ? (await import('./cluster.js')).clusterSettings(env) : null;
  const isSame = wanted
    ? !state.embedded && wanted.address === state.address && wanted.namespace === state.namespace
    : state.embedded;
  if (isSame && (!wanted || state.taskQueue === taskQueueOf(env))) return;
  const serving = state.embedded ? 'its embedded server' : `${state.address} (${state.namespace}, ${state.taskQueue})`;
  throw new Refusal(
    'other_server',
    `The worker of ${home.root} serves ${serving}, and your TEMPORAL_ variables say otherwise. Use another IMPROVE_HOME, or first run: improve down`,
  );
}
