import * as fs from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { hasCode, Refusal } from './errors.js';

export function makeFolder(path: string): string {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** A reader, also after a power cut, sees the old content or the new, never a part. */
export function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): void {
  viaDraft(path, content, mode, fs.renameSync);
}

/** Creates the file, whole, unless it exists. Of several racing callers exactly one gets true. */
export function writeOnce(path: string, content: string | Uint8Array, mode = 0o600): boolean {
  try {
    viaDraft(path, content, mode, fs.linkSync);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  }
}

export function writeJson(path: string, value: unknown): void {
  writeAtomically(path, JSON.stringify(value));
}

/** Reads a file that Improve itself wrote, or null if there is none. */
export function readJson<T>(path: string): T | null {
  const bytes = readIfPresent(path);
  try {
    return bytes && (JSON.parse(bytes.toString()) as T);
  } catch {
    throw new Refusal('damaged_record', `${path} is damaged. Restore it from a backup, or remove it.`);
  }
}

/** For a file that is made again when it is missing, and so also when it is damaged. */
export function readJsonIfWhole<T>(path: string): T | null {
  try {
    return readJson<T>(path);
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

export function readIfPresent(path: string): Buffer | null {
  return unlessAbsent(() => fs.readFileSync(path));
}

export function listFolder(path: string): string[] {
  return unlessAbsent(() => fs.readdirSync(path)) ?? [];
}

/** What is at this path itself, not where a link leads. */
export function entryAt(path: fs.PathLike): fs.Stats | null {
  return unlessAbsent(() => fs.lstatSync(path));
}

export function linkTarget(path: fs.PathLike): string | null {
  return entryAt(path)?.isSymbolicLink() ? unlessAbsent(() => fs.readlinkSync(path)) : null;
}

/** Up to `length` bytes from `start`, which counts from the end if it is negative. */
export function readSlice(path: fs.PathLike, start: number, length: number): Buffer {
  const descriptor = unlessAbsent(() => fs.openSync(path, 'r'));
  if (descriptor === null) return Buffer.alloc(0);
  try {
    const { size } = fs.fstatSync(descriptor);
    const from = start < 0 ? Math.max(0, size + start) : start;
    const bytes = Buffer.alloc(Math.max(0, Math.min(length, size - from)));
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, bytes.length, from));
  } finally {
    fs.closeSync(descriptor);
  }
}

export function remove(path: string | Buffer): Promise<void> {
  return despiteReadOnlyFolders(path, () => fs.promises.rm(path, { recursive: true, force: true, maxRetries: 3 }));
}

/** A test or a package manager may leave a folder that not even its owner can write. Work that fails is tried again. */
export async function despiteReadOnlyFolders<T>(folder: string | Buffer, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(await openFolders(Buffer.from(folder)))) throw error;
    return work();
  }
}

/** Returns whether there was one to open. Names stay bytes, since they need not be UTF-8. */
async function openFolders(path: Buffer): Promise<boolean> {
  const entry = entryAt(path);
  if (!entry?.isDirectory() || entry.uid !== process.getuid?.()) return false;
  let opened = (entry.mode & 0o700) !== 0o700;
  try {
    if (opened) fs.chmodSync(path, entry.mode | 0o700);
    for (const name of await fs.promises.readdir(path, 'buffer'))
      opened = (await openFolders(Buffer.concat([path, Buffer.from('/'), name]))) || opened;
  } catch (error) {
    // A removal that failed in one folder is still going on in the others.
    if (!hasCode(error, 'ENOENT')) throw error;
  }
  return opened;
}

/** The path of a name that was read as Latin-1, so that its bytes are kept whatever they are. */
export function rawPath(folder: string, name: string): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')]);
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** Those of the paths that lie in none of the others. */
export function outermost(paths: string[]): string[] {
  const kept = new Set<string>();
  const isCovered = (path: string): boolean => kept.has(path) || (path !== dirname(path) && isCovered(dirname(path)));
  for (const path of paths.toSorted((a, b) => a.length - b.length)) if (!isCovered(path)) kept.add(path);
  return [...kept];
}

export function realPathOrNull(path: string): string | null {
  return unlessAbsent(() => fs.realpathSync(path));
}

/** For the value of a variable, which may name anything, also what this user may not look at. */
export function realPathIfAllowed(path: string): string | null {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return null;
  }
}

function unlessAbsent<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ENAMETOOLONG')) return null;
    throw error;
  }
}

function viaDraft(
  path: string,
  content: string | Uint8Array,
  mode: number,
  publish: (draft: string, path: string) => void,
): void {
  makeFolder(dirname(path));
  const draft = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    fs.writeFileSync(draft, content, { mode, flush: true });
    publish(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

export function removeIfEmpty(folder: string): void {
  if (entryAt(folder)?.isDirectory() && !listFolder(folder).length) fs.rmdirSync(folder);
}
