import { randomUUID } from 'node:crypto';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../base/errors.js';
import { listFolder, makeFolder } from '../../base/files.js';
import { identify, isAlive, type ProcessIdentity } from './identity.js';

// A lock is a folder with one file, named for its holder. A folder can be renamed only onto an empty one, and a dead
// holder's file is removed by name, so no race gives two holders. Nothing expires: a laptop may sleep while holding it.

const POLL_MS = 10;

export async function withLock<T>(path: string, work: () => Promise<T> | T, signal?: AbortSignal): Promise<T> {
  let release = tryLock(path);
  while (!release) {
    await sleep(POLL_MS, undefined, { signal });
    release = tryLock(path);
  }
  try {
    return await work();
  } finally {
    release();
  }
}

/** Works beside any number of others, but not beside `withSoleUse`. */
export async function withSharedUse<T>(path: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const { pid, born } = identify(process.pid);
  const ticket = join(makeFolder(`${path}.users`), `${pid}+${born}+${randomUUID()}`);
  await withLock(path, () => writeFileSync(ticket, ''), signal);
  try {
    return await work();
  } finally {
    rmSync(ticket, { force: true });
  }
}

/** Keeps new users out, waits for those at work, and then works alone. */
export function withSoleUse<T>(path: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const alone = async (): Promise<T> => {
    while (holderOf(`${path}.users`)) await sleep(POLL_MS, undefined, { signal });
    return work();
  };
  return withLock(path, alone, signal);
}

/** Takes the lock and returns its release, or returns null if a live process holds it. */
export function tryLock(path: string): (() => void) | null {
  if (holderOf(path)) return null;
  const { pid, born } = identify(process.pid);
  const ticket = `${pid}+${born}`;
  const draft = makeFolder(`${path}.${pid}`);
  try {
    writeFileSync(join(draft, ticket), '');
    renameSync(draft, path);
    return () => rmSync(join(path, ticket), { force: true });
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    if (hasCode(error, 'ENOTEMPTY', 'EEXIST')) return null;
    throw error;
  }
}

/** The live holder, if any. A dead one is cleared away. */
export function holderOf(path: string): ProcessIdentity | null {
  for (const ticket of listFolder(path)) {
    const [pid, born = ''] = ticket.split('+');
    const holder = { pid: Number(pid), born };
    if (isAlive(holder)) return holder;
    rmSync(join(path, ticket), { force: true });
  }
  return null;
}
