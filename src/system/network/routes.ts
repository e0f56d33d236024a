import { openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { packagePath } from '../../base/package.js';
import { nodeProgram } from '../../base/programs.js';
import type { Route } from './relay.mjs';

export type { Route };

export const RELAY = packagePath('dist/src/system/network/relay.mjs');

// The relay gets no variables, since NODE_OPTIONS and the like are meant for the command.
const START_RELAY = '[ "$(env -i "$0" "$1" "$2" </dev/null &)" = ready ] && shift 2 && exec "$@"';

/** Words that start the relay, and then the command that follows them. Only for Linux. */
export function relayWords(routes: Route[]): string[] {
  return routes.length ? ['/bin/sh', '-c', START_RELAY, nodeProgram(), RELAY, JSON.stringify(routes)] : [];
}

/** A socket's path may have only 107 bytes. This one holds while the process lives, and keeps the folder open. */
export function shortPath(socket: string): string {
  return `/proc/self/fd/${openSync(dirname(socket), 'r')}/${basename(socket)}`;
}

export function joinSockets(caller: Socket, callee: Socket): void {
  caller.on('error', () => callee.destroy()).pipe(callee);
  callee.on('error', () => caller.destroy()).pipe(caller);
}
