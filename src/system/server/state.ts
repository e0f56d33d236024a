import { readJsonIfWhole } from '../../base/files.js';
import { isAlive, type ProcessIdentity } from '../process/identity.js';
import type { Home } from '../store/home.js';
import type { Access } from './access.js';

export interface Service extends ProcessIdentity {
  ready: boolean;
}

/** What the supervisor publishes. `down` removes it and a crash does not, which tells the two apart. */
export interface ServerState {
  supervisor: ProcessIdentity;
  /** The build of Improve that is running. */
  digest: string;
  /** The Node that runs it. Earlier releases did not say. */
  node?: string;
  /** Where the home was when it started. */
  home: string;
  /** False if the server is the user's own cluster. */
  embedded: boolean;
  address: string;
  namespace: string;
  taskQueue: string;
  ui: string | null;
  /** Absent on a cluster, and in the state of a release that had no front. */
  access?: Access;
  /** The front, which leads Temporal's process group. */
  server: Service | null;
  /** Temporal's own process, once it has served. */
  temporal?: ProcessIdentity;
  worker: Service | null;
  /** Why a service keeps failing to start. */
  failure: string | null;
}

export function stateFile(home: Home): string {
  return home.path('server', 'state.json');
}

export function supervisorLock(home: Home): string {
  return home.path('server', 'lock');
}

export function readState(home: Home): ServerState | null {
  return readJsonIfWhole<ServerState>(stateFile(home));
}

export function isServing(state: ServerState): boolean {
  const services = state.embedded ? [state.server, state.worker] : [state.worker];
  if (state.temporal && !isAlive(state.temporal)) return false;
  return isAlive(state.supervisor) && services.every((service) => service?.ready && isAlive(service));
}

/** Held by whoever starts, replaces or stops the supervisor. */
export function controlLock(home: Home): string {
  return home.path('server', 'control');
}
