// Makes one folder an exact copy of another, and copies only what differs, whatever was done to either in between.
// A file's inode and change time cannot be forged without privilege, so two files that were equal and still have
// theirs are still equal. Names are kept as bytes, since they need not be UTF-8.

import * as fs from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { copyFile, takingTurns } from './copy-entries.js';
import { entryAt, isInside, linkTarget, rawPath, remove } from './files.js';

export interface MirrorOptions {
  /** What an earlier call returned for these two folders, in either direction. */
  equal: string[];
  /** Names at the top that are not copied. */
  except?: string[];
  /** It throws rather than hold more. */
  maxBytes?: number;
}

/** `from` may be absent. Links that lead out of it by an absolute path are left out. Returns the pairs of equal files. */
export async function mirror(
  from: string,
  to: string,
  { equal, except = [], maxBytes = Infinity }: MirrorOptions,
): Promise<string[]> {
  const [known, found] = [new Set(equal), [] as string[]];
  const pause = takingTurns();
  let bytes = 0;

  async function copyFolder(path: string, names: string[], there: fs.Stats | null): Promise<void> {
    const folder = rawPath(to, path);
    if (!there?.isDirectory()) {
      if (there) await remove(folder);
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    } else if ((there.mode & 0o7777) !== 0o700) fs.chmodSync(folder, 0o700);
    const wanted = new Set(names);
    for (const name of namesIn(folder)) if (!wanted.has(name)) await remove(rawPath(to, join(path, name)));
    for (const name of names) await copyEntry(path ? `${path}/${name}` : name);
  }

  async function copyEntry(path: string): Promise<void> {
    await pause();
    const [source, copy] = [rawPath(from, path), rawPath(to, path)];
    const [here, there] = [fs.lstatSync(source), fs.lstatSync(copy, { throwIfNoEntry: false }) ?? null];
    if (here.isDirectory()) return copyFolder(path, namesIn(source), there);
    bytes += here.size;
    if (bytes > maxBytes) throw new Error(`${from} holds more than ${maxBytes} bytes.`);
    if (there && known.has(pairOf(here, there))) return void found.push(pairOf(here, there));

    if (there) await remove(copy);
    if (here.isFile()) await copyFile(source, copy, here);
    else if (!copyLink(source, copy, from)) return;
    found.push(pairOf(here, fs.lstatSync(copy)));
  }

  const top = entryAt(from) ? namesIn(Buffer.from(from)).filter((name) => !except.includes(name)) : [];
  await copyFolder('', top, entryAt(to));
  return found;
}

function namesIn(folder: Buffer): string[] {
  return fs.readdirSync(folder, 'latin1');
}

function pairOf(...files: fs.Stats[]): string {
  return files
    .map(({ ino, ctimeMs }) => `${ino}:${ctimeMs}`)
    .sort()
    .join();
}

function copyLink(source: Buffer, copy: Buffer, root: string): boolean {
  const target = linkTarget(source);
  if (!target || (isAbsolute(target) && !isInside(root, target))) return false;
  fs.symlinkSync(isAbsolute(target) ? relative(dirname(source.toString()), target) || '.' : target, copy);
  return true;
}
