// Copies chosen files, links and folders from one folder onto another. Names are Latin-1, so that any bytes are kept.

import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as letOthersWork } from 'node:timers/promises';
import { entryAt, makeFolder, outermost, rawPath, remove } from './files.js';

const BUSY_MS = 20;
const LARGE_FILE_BYTES = 1024 * 1024;

/** These and all below them, each with the time of its last change. */
export async function listEntries(root: string, tops: string[]): Promise<Map<string, number>> {
  const found = new Map(tops.map((name) => [name, 0]));
  const pause = takingTurns();
  // The map grows as folders are read.
  for (const name of found.keys()) {
    await pause();
    const entry = fs.lstatSync(rawPath(root, name));
    found.set(name, entry.ctimeMs);
    if (!entry.isDirectory()) continue;
    for (const child of fs.readdirSync(rawPath(root, name), 'latin1')) found.set(`${name}/${child}`, 0);
  }
  return found;
}

/** Replaces what is in their way, and removes those that are `gone`. No link in `to` is followed, since it could lead anywhere. */
export async function copyEntries(from: string, to: string, names: string[], gone: string[] = []): Promise<void> {
  const folders = new Set(['.']);
  const pause = takingTurns();

  async function ensureFolder(name: string): Promise<void> {
    if (folders.has(name)) return;
    await ensureFolder(dirname(name));
    const folder = rawPath(to, name);
    if (!entryAt(folder)?.isDirectory()) {
      if (entryAt(folder)) await remove(folder);
      fs.mkdirSync(folder);
    }
    folders.add(name);
  }

  makeFolder(to);
  for (const name of outermost(gone)) {
    await ensureFolder(dirname(name));
    await remove(rawPath(to, name));
  }
  for (const name of names) {
    await pause();
    const [source, copy] = [rawPath(from, name), rawPath(to, name)];
    const entry = fs.lstatSync(source);
    await ensureFolder(entry.isDirectory() ? name : dirname(name));
    if (entry.isDirectory()) continue;
    if (fs.lstatSync(copy, { throwIfNoEntry: false })) await remove(copy);
    if (entry.isFile()) await copyFile(source, copy, entry);
    if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), copy);
  }
}

/** Where the file system can clone a file, this takes no space. Tools judge their caches by times, so those are kept. */
export async function copyFile(source: Buffer, copy: Buffer, { size, atimeMs, mtimeMs }: fs.Stats): Promise<void> {
  await (size > LARGE_FILE_BYTES ? fs.promises.copyFile : fs.copyFileSync)(source, copy, fs.constants.COPYFILE_FICLONE);
  fs.utimesSync(copy, atimeMs / 1000, mtimeMs / 1000);
}

/** Synchronous calls are several times quicker. Awaiting this between them keeps the worker's heartbeats going. */
export function takingTurns(): () => Promise<void> {
  let busySince = performance.now();
  return async () => {
    if (performance.now() - busySince < BUSY_MS) return;
    await letOthersWork();
    busySince = performance.now();
  };
}
