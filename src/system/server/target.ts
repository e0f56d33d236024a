import { readJsonIfWhole } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import type { Home } from '../store/home.js';

export interface Ports {
  grpc: number;
  ui: number;
}

/** The embedded server keeps its ports, so that a bookmark of the web UI lasts. */
export function portsFile(home: Home): string {
  return home.path('server', 'ports.json');
}

/**
 * Whether the environment names a Temporal server of the user's own. A default profile on disk does not count:
 * it was likely made for something else.
 */
export function usesCluster(home: Home, env: Env): boolean {
  const embeddedPort = readJsonIfWhole<Ports>(portsFile(home))?.grpc;
  if ([`127.0.0.1:${embeddedPort}`, `localhost:${embeddedPort}`].includes(String(env.TEMPORAL_ADDRESS))) return false;
  return !!(env.TEMPORAL_ADDRESS || env.TEMPORAL_PROFILE || env.TEMPORAL_CONFIG_FILE);
}

export function taskQueueOf(env: Env): string {
  return env.IMPROVE_TASK_QUEUE || 'improve';
}
