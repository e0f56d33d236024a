// The entry of the embedded server's process group. It starts Temporal, and stands between that and the machine.
// It is not part of the supervisor, so that runs go on if that is killed. Its one argument is its order, as JSON.

import { once } from 'node:events';
import { connect, createServer, type NetConnectOpts, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../../base/errors.js';
import { joinSockets } from '../network/routes.js';
import { identify } from '../process/identity.js';
import { LOOPBACK } from '../process/ports.js';
import { Home } from '../store/home.js';
import { userOfPeer } from './peer.js';
import { type ServerOrder, startInNamespace, startOnLoopback } from './start-temporal.js';
import { createUiProxy } from './ui-proxy.js';

const START_DEADLINE_MS = 120_000;

process.on('uncaughtException', (error) => {
  console.error(messageOf(error));
  endGroup();
});

const home = new Home(process.env);
const order = JSON.parse(String(process.argv[2])) as ServerOrder;
const { bubblewrap, ports } = order;

const { child, pid, grpc, ui } = await (bubblewrap
  ? startInNamespace(home, order, bubblewrap)
  : startOnLoopback(home, order));
child.once('exit', endGroup);
if (child.exitCode !== null || child.signalCode !== null) endGroup();
await untilAnswering(grpc);
if (ui) await untilAnswering(ui);

if (bubblewrap) await listen(ports.grpc, (caller) => joinSockets(caller, connectInside(grpc)));
if (ui) {
  const proxy = createUiProxy(() => connectInside(ui));
  await listen(ports.ui, (caller) => proxy.emit('connection', caller));
}
// The supervisor may be gone.
process.send?.(identify(pid), () => {});

/** Ends Temporal, the relay and this process. The supervisor starts them again. */
function endGroup(): void {
  process.kill(0, 'SIGKILL');
}

async function untilAnswering(target: NetConnectOpts): Promise<void> {
  for (const deadline = Date.now() + START_DEADLINE_MS; !(await answers(target)); await sleep(25)) {
    if (Date.now() > deadline) throw new Error('Temporal has started, and does not answer.');
  }
}

/** The relay accepts a connection before Temporal listens, so only a reply counts. A gRPC port gives one too. */
function answers(target: NetConnectOpts): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(target);
    socket.write('GET /healthz HTTP/1.0\r\n\r\n');
    socket.once('data', () => {
      resolve(true);
      socket.destroy();
    });
    socket.on('error', () => {}).once('close', () => resolve(false));
  });
}

/** Without a namespace another user could go round the front, so only with one does it ask who is calling. */
async function listen(port: number, serve: (caller: Socket) => void): Promise<void> {
  const server = createServer({ pauseOnConnect: true, noDelay: true }, async (caller) => {
    caller.on('error', () => {});
    const isAdmitted = !bubblewrap || (await userOfPeer(caller)) === process.geteuid?.();
    if (!isAdmitted || caller.destroyed) {
      caller.destroy();
      return;
    }
    serve(caller);
    caller.resume();
  });
  await once(server.listen(port, LOOPBACK), 'listening');
}

function connectInside(target: NetConnectOpts): Socket {
  return connect(target).on('error', (error) => {
    // The relay has died or lost its socket, and nothing else would notice.
    if (hasCode(error, 'ECONNREFUSED', 'ENOENT')) endGroup();
  });
}
