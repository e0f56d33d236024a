import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../base/errors.js';

/** A process id with its moment of birth, since the id alone is reused, above all after a reboot. */
export interface ProcessIdentity {
  pid: number;
  born: string;
}

export function identify(pid: number): ProcessIdentity {
  return { pid, born: birthOf(pid) ?? `${bootId()}_gone` };
}

export function isAlive(identity: ProcessIdentity | null | undefined): boolean {
  return !!identity && birthOf(identity.pid) === identity.born;
}

/** Kills the process group that this process leads, or led. */
export function killGroup(leader: ProcessIdentity | null | undefined): void {
  if (!leader) return;
  const birth = birthOf(leader.pid);
  // An id is not reused while its group has members, so a group without a leader is ours, unless we rebooted.
  const isOurs = birth === null ? leader.born.startsWith(bootId()) : birth === leader.born;
  if (isOurs) signal(-leader.pid, 'SIGKILL');
}

/** Also kills the descendants that have left the group. */
export function killTree(leader: ProcessIdentity): void {
  const strays = isAlive(leader) ? descendantsOf(leader.pid) : [];
  killGroup(leader);
  for (const pid of strays) signal(pid, 'SIGKILL');
}

/** Asks a process to end, and kills it if it has not within the grace period. */
export async function terminate(identity: ProcessIdentity | null | undefined, graceMs = 5000): Promise<void> {
  for (const name of ['SIGTERM', 'SIGKILL'] as const) {
    if (!identity || !isAlive(identity)) return;
    signal(identity.pid, name);
    for (const deadline = Date.now() + graceMs; isAlive(identity) && Date.now() < deadline; ) await sleep(20);
  }
}

function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
    return false;
  }
}

/** Null if the process has ended, also if nobody has collected it yet. */
function birthOf(pid: number): string | null {
  if (process.platform !== 'linux') return birthByPs(pid);
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? null : `${bootId()}_${fields[19]}`;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH')) return null;
    throw error;
  }
}

const recentBirths = new Map<number, { born: string; at: number }>();

/** Without /proc each answer costs a process, so it is trusted for a second while the id still answers a signal. */
function birthByPs(pid: number): string | null {
  const recent = recentBirths.get(pid);
  if (recent && Date.now() - recent.at < 1000 && signal(pid, 0)) return recent.born;
  recentBirths.delete(pid);
  const [state, ...started] = output('ps', '-o', 'state=,lstart=', '-p', String(pid)).split(/\s+/);
  if (!state || state.startsWith('Z')) return null;
  const born = `${bootId()}_${started.join('_')}`;
  recentBirths.set(pid, { born, at: Date.now() });
  return born;
}

let knownBootId: string | undefined;

function bootId(): string {
  knownBootId ??=
    process.platform === 'linux'
      ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()
      : output('/usr/sbin/sysctl', '-n', 'kern.bootsessionuuid');
  return knownBootId;
}

function descendantsOf(root: number): number[] {
  const rows = output('ps', '-A', '-o', 'pid=,ppid=').split('\n');
  const family = rows.map((row) => row.trim().split(/\s+/).map(Number));
  const found = new Set([root]);
  for (const parent of found) for (const [pid, ppid] of family) if (pid && ppid === parent) found.add(pid);
  return [...found];
}

function output(program: string, ...args: string[]): string {
  // A fixed zone and language, so that every process spells a start time alike.
  const env = { PATH: '/bin:/usr/bin', TZ: 'UTC', LC_ALL: 'C' };
  try {
    return execFileSync(program, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }).trim();
  } catch (error) {
    // A busy machine that cannot start `ps` has not said that the process is dead.
    if (hasCode(error, 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOMEM')) throw error;
    return '';
  }
}
