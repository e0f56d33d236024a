import { randomInt } from 'node:crypto';
import { connect, createServer } from 'node:net';
import { readJson, writeJson } from '../../base/files.js';
import type { Home } from '../store/home.js';
import { type Ports, portsFile } from './target.js';

const LOOPBACK = '127.0.0.1';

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
    ...['--db-filename', home.path('server', 'temporal.db'), '--sqlite-pragma', 'journal_mode=wal'],
    ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
  ];
}

/** The ports of last time, unless something else has taken them. */
export async function choosePorts(home: Home): Promise<Ports> {
  const last = readJson<Ports>(portsFile(home));
  const grpc = await freePort(last?.grpc);
  const ports = { grpc, ui: await freePort(last?.ui, grpc) };
  if (ports.grpc !== last?.grpc || ports.ui !== last.ui) writeJson(portsFile(home), ports);
  return ports;
}

export function addressOf(port: number): string {
  return `${LOOPBACK}:${port}`;
}

export function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, LOOPBACK, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}

/** Below the range that the system hands to outgoing connections, one of which could take the port during a restart. */
async function freePort(preferred?: number, taken?: number): Promise<number> {
  let port = preferred ?? randomInt(20_000, 30_000);
  while (port === taken || !(await canListen(port))) port = randomInt(20_000, 30_000);
  return port;
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', () => resolve(false)).listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
