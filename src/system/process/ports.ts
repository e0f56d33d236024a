import { randomInt } from 'node:crypto';
import { connect, createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** A port that nothing listens on: the preferred one, or any in the range. */
export async function freePort(
  [from, to]: [number, number],
  { preferred, taken = [] }: { preferred?: number; taken?: number[] } = {},
): Promise<number> {
  let port = preferred ?? randomInt(from, to);
  while (taken.includes(port) || !(await canListen(port))) port = randomInt(from, to);
  return port;
}

export function isListening(port: number, host = LOOPBACK): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, host, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}

export function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', () => resolve(false)).listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
