import { readFile } from 'node:fs/promises';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';

/** Linux writes these tables piece by piece, and may skip a row while other connections come and go. */
const READS = 3;

/** What comes before an IPv4 address that an IPv6 socket uses. */
const IPV4_IN_IPV6 = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255];

const TABLES = [
  { file: '/proc/net/tcp', prefix: [] },
  { file: '/proc/net/tcp6', prefix: IPV4_IN_IPV6 },
];

/** The id of the user at the other end of a local IPv4 connection, or null if Linux does not say. */
export async function userOfPeer(socket: Socket): Promise<number | null> {
  const { remoteAddress = '', remotePort, localAddress = '', localPort } = socket;
  if (!isIPv4(remoteAddress) || !isIPv4(localAddress) || !remotePort || !localPort) return null;
  for (let read = 0; read < READS; read++) {
    for (const { file, prefix } of TABLES) {
      const table = await readFile(file, 'latin1').catch(() => '');
      const user = userIn(table, spell(prefix, remoteAddress, remotePort), spell(prefix, localAddress, localPort));
      if (user !== null) return user;
    }
  }
  return null;
}

function userIn(table: string, from: string, to: string): number | null {
  for (const row of table.split('\n')) {
    if (!row.includes(`: ${from} ${to} `)) continue;
    const [user, , inode] = row.trim().split(/\s+/).slice(7);
    // A socket that its program has closed has no inode, and is listed as root's.
    if (user && inode && inode !== '0') return Number(user);
  }
  return null;
}

/** As the tables do: hexadecimal, with each four bytes of the address in the processor's order. */
function spell(prefix: number[], address: string, port: number): string {
  const bytes = Buffer.from([...prefix, ...address.split('.').map(Number)]);
  if (endianness() === 'LE') bytes.swap32();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}
