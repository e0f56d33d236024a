import * as fs from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { hasCode } from './errors.js';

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
  return bytes && (JSON.parse(bytes.toString()) as T);
}

export function readIfPresent(path: string): Buffer | null {
  return unlessAbsent(() => fs.readFileSync(path));
}

export function listFolder(path: string): string[] {
  return unlessAbsent(() => fs.readdirSync(path)) ?? [];
}

/** What is at this path itself, not where a link leads. */
export function entryAt(path: string): fs.Stats | null {
  return unlessAbsent(() => fs.lstatSync(path));
}

/** Up to `length` bytes from `start`, which counts from the end if it is negative. */
export function readSlice(path: string, start: number, length: number): Buffer {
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

export function remove(path: string): Promise<void> {
  return fs.promises.rm(path, { recursive: true, force: true, maxRetries: 3 });
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

export function realPathOrNull(path: string): string | null {
  return unlessAbsent(() => fs.realpathSync(path));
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
