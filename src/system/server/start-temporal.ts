import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import type { NetConnectOpts } from 'node:net';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { relayWords, shortPath } from '../network/routes.js';
import { canListen, LOOPBACK } from '../process/ports.js';
import type { Home } from '../store/home.js';
import { devServerArguments, socketsOf } from './dev-server.js';
import type { Ports } from './target.js';

export interface ServerOrder {
  /** The Temporal CLI. */
  temporal: string;
  /** Null where no namespace can be had. */
  bubblewrap: string | null;
  /** Where the owner connects. */
  ports: Ports;
  withUi: boolean;
}

export interface RunningTemporal {
  /** It ends when Temporal does. */
  child: ChildProcess;
  /** Temporal's own. */
  pid: number;
  grpc: NetConnectOpts;
  ui: NetConnectOpts | null;
}

/** Browsers refuse to connect to these: they are among the "bad ports" of the Fetch standard. */
const PORTS_THAT_BROWSERS_REFUSE = [1719, 1720, 1723, 3659, 4045, 6566, 6665, 6666, 6667, 6668, 6669, 6697, 10080];

/** Every port that it opens is in a network of its own. Two of them are relayed to sockets in the home. */
export async function startInNamespace(home: Home, order: ServerOrder, bubblewrap: string): Promise<RunningTemporal> {
  const { temporal, ports, withUi } = order;
  const sockets = socketsOf(home);
  const words = [
    ...['--unshare-user', '--unshare-net', '--dev-bind', '/', '/', '--info-fd', '3'],
    ...relayWords([
      { from: sockets.grpc, to: ports.grpc },
      { from: sockets.ui, to: ports.ui },
    ]),
    temporal,
    ...devServerArguments(home, ports, withUi),
  ];
  const child = spawn(bubblewrap, words, { stdio: ['ignore', 'inherit', 'inherit', 'pipe'] });
  const info = await json(child.stdio[3] as Readable).catch(() => null);
  const pid = (info as { 'child-pid'?: number } | null)?.['child-pid'];
  if (!pid) throw new Error(`${bubblewrap} made no namespace. To do without one, set IMPROVE_NAMESPACES=off.`);
  return {
    child,
    pid,
    grpc: { path: shortPath(sockets.grpc) },
    ui: withUi ? { path: shortPath(sockets.ui) } : null,
  };
}

/** The web UI and the metrics answer any Host, so they get ports that no web page can reach. */
export async function startOnLoopback(home: Home, { temporal, ports, withUi }: ServerOrder): Promise<RunningTemporal> {
  const metrics = await portThatBrowsersRefuse();
  const ui = withUi ? await portThatBrowsersRefuse(metrics) : null;
  const words = [
    ...devServerArguments(home, { ...ports, ui: ui ?? ports.ui }, withUi),
    ...['--metrics-port', String(metrics)],
  ];
  const child = spawn(temporal, words, { stdio: ['ignore', 'inherit', 'inherit'] });
  if (!child.pid) throw new Error(`${temporal} cannot be run.`);
  return {
    child,
    pid: child.pid,
    grpc: { host: LOOPBACK, port: ports.grpc },
    ui: ui ? { host: LOOPBACK, port: ui } : null,
  };
}

/** At random, since another home's server may be choosing at this moment. */
async function portThatBrowsersRefuse(taken?: number): Promise<number> {
  const left = PORTS_THAT_BROWSERS_REFUSE.filter((port) => port !== taken);
  while (left.length) {
    const [port] = left.splice(randomInt(left.length), 1);
    if (port && (await canListen(port))) return port;
  }
  throw new Error(
    `Too few of the ports ${PORTS_THAT_BROWSERS_REFUSE.join(', ')} are free. Stop another home's server.`,
  );
}
