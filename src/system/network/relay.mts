// Runs inside a network namespace, and joins its loopback ports to Unix sockets that can be reached from outside.
// It imports nothing of Improve's, since a sandbox is given only this file.

import { once } from 'node:events';
import { closeSync, openSync, rmSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename, dirname } from 'node:path';

/** A port on loopback, or the path of a Unix socket. */
export type Endpoint = number | string;

export interface Route {
  from: Endpoint;
  to: Endpoint;
}

// A test's `pkill node` must not end it.
process.title = 'improve-relay';
await Promise.all((JSON.parse(String(process.argv[2])) as Route[]).map(serve));
// The command waits for this.
writeSync(1, 'ready');
closeSync(1);

async function serve({ from, to }: Route): Promise<void> {
  // "localhost" is whichever of the two loopback addresses a server listens on.
  const target = typeof to === 'number' ? { port: to, host: 'localhost' } : { path: shortPath(to) };
  const server = () =>
    createServer({ allowHalfOpen: true, noDelay: true }, (caller) => {
      const callee = connect({ ...target, allowHalfOpen: true, noDelay: true });
      caller.on('error', () => callee.destroy()).pipe(callee);
      callee.on('error', () => caller.destroy()).pipe(caller);
    });
  if (typeof from === 'string') {
    rmSync(from, { force: true });
    await once(server().listen(shortPath(from)), 'listening');
    return;
  }
  await once(server().listen(from, '127.0.0.1'), 'listening');
  // IPv6 may be off.
  await once(server().listen(from, '::1'), 'listening').catch(() => {});
}

/** A socket's path may have only 107 bytes. */
function shortPath(socket: string): string {
  return `/proc/self/fd/${openSync(dirname(socket), 'r')}/${basename(socket)}`;
}
