import { setTimeout as sleep } from 'node:timers/promises';
import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { canListen, freePort, LOOPBACK } from '../process/ports.js';
import type { Home } from '../store/home.js';
import { type Ports, portsFile } from './target.js';

/** Below the range that the system hands to outgoing connections, one of which could take the port during a restart. */
const PORTS: [number, number] = [20_000, 30_000];

const RELEASE_PATIENCE_MS = 2000;

const DYNAMIC_CONFIG = {
  // The HTTP API takes cross-origin POSTs from any web page. The web UI does not need it.
  'frontend.httpAllowedHosts': '["none.invalid"]',
  'frontend.enableServerVersionCheck': 'false',
  // The default of 20 puts up to 50 ms between one activity and the next.
  'history.transferProcessorMaxPollRPS': '1000',
  'history.timerProcessorMaxPollRPS': '1000',
  // One machine needs one partition, and each costs pollers and memory.
  'matching.numTaskqueueReadPartitions': '1',
  'matching.numTaskqueueWritePartitions': '1',
};

export function devServerArguments(home: Home, ports: Ports, ui: boolean): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--port', String(ports.grpc), '--log-level', 'error'],
    ...(ui ? ['--ui-port', String(ports.ui)] : ['--headless']),
    ...['--db-filename', databaseOf(home), '--sqlite-pragma', 'journal_mode=wal'],
    ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
  ];
}

export function databaseOf(home: Home): string {
  return home.path('server', 'temporal.db');
}

/** The only ways into a server that has a network of its own. */
export function socketsOf(home: Home): Record<keyof Ports, string> {
  return { grpc: home.path('server', 'grpc.sock'), ui: home.path('server', 'ui.sock') };
}

/** The ports of last time, unless something else has taken them. */
export async function choosePorts(home: Home): Promise<Ports> {
  const last = readJsonIfWhole<Ports>(portsFile(home));
  if (last) await Promise.all([last.grpc, last.ui].map(awaitRelease));
  const grpc = await freePort(PORTS, { preferred: last?.grpc });
  const ports = { grpc, ui: await freePort(PORTS, { preferred: last?.ui, taken: [grpc] }) };
  if (ports.grpc !== last?.grpc || ports.ui !== last.ui) writeJson(portsFile(home), ports);
  return ports;
}

/** A process that was killed counts as dead a moment before its last thread has let go of its ports. */
async function awaitRelease(port: number): Promise<void> {
  const deadline = Date.now() + RELEASE_PATIENCE_MS;
  while (!(await canListen(port)) && Date.now() < deadline) await sleep(20);
}

export function addressOf(port: number): string {
  return `${LOOPBACK}:${port}`;
}
