// Runs inside a network namespace, and joins its loopback ports to Unix sockets that can be reached from outside.
// It imports nothing of Improve's, since a sandbox is given only this file.

import { once } from 'node:events';
import { closeSync, constants, openSync, rmSync, writeSync } from 'node:fs';
import { connect, createServer, type Server, Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A port on loopback, or the path of a Unix socket. */
export type Endpoint = number | string;

export interface Route {
  from: Endpoint;
  to: Endpoint;
  /** Open `from` only once `to` answers, so that a caller can tell whether a server is up. */
  waits?: boolean;
}

const O_PATH = 0o10000000;
const POLL_MS = 25;
const STREAM = { allowHalfOpen: true, noDelay: true };

// A test's `pkill node` must not end it.
process.title = 'improve-relay';
await Promise.all((JSON.parse(String(process.argv[2])) as Route[]).map(open));
// The command waits for this.
writeSync(1, 'ready');
closeSync(1);
// Otherwise a socket would get that number, and Node would take it for stdout.
openSync('/dev/null', 'w');

async function open(route: Route): Promise<void> {
  if (route.waits && !(await answers(route.to))) void serveLater(route);
  else await serve(route);
}

async function serveLater(route: Route): Promise<void> {
  while (!(await answers(route.to))) await sleep(POLL_MS);
  await serve(route);
}

async function serve({ from, to }: Route): Promise<void> {
  if (typeof from === 'string') {
    rmSync(from, { force: true });
    // A socket's path may have only 107 bytes.
    const short = `/proc/self/fd/${openSync(dirname(from), 'r')}/${basename(from)}`;
    await once(forwardingTo(to).listen(short), 'listening');
    return;
  }
  await once(forwardingTo(to).listen(from, '127.0.0.1'), 'listening');
  // IPv6 may be off.
  await once(forwardingTo(to).listen(from, '::1'), 'listening').catch(() => {});
}

function forwardingTo(target: Endpoint): Server {
  return createServer(STREAM, (caller) => {
    const callee = connectTo(target);
    caller.on('error', () => callee.destroy()).pipe(callee);
    callee.on('error', () => caller.destroy()).pipe(caller);
  });
}

async function answers(target: Endpoint): Promise<boolean> {
  const socket = connectTo(target);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

function connectTo(target: Endpoint): Socket {
  // "localhost" is whichever of the two loopback addresses a server listens on.
  if (typeof target === 'number') return connect({ ...STREAM, port: target, host: 'localhost' });
  try {
    // A sandboxed service could put a link to any socket of the machine in place of its own.
    const file = openSync(target, O_PATH | constants.O_NOFOLLOW);
    return connect({ ...STREAM, path: `/proc/self/fd/${file}` }).once('close', () => closeSync(file));
  } catch (error) {
    return new Socket().destroy(error as Error);
  }
}
