import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt, rawPath, readSlice, remove } from '../../base/files.js';
import { type GitPlace, git, RAW } from './git.js';

const SAMPLE_BYTES = 64 * 1024;

/**
 * Drops the raw names of files that are just as a checkout would write them. Git takes one for changed if it was
 * committed with CRLF before an attribute asked for LF, and has been touched since.
 */
export async function withoutUntouched(place: GitPlace, names: string[]): Promise<string[]> {
  const inDoubt = names.filter((name) => isTextWithCrlf(rawPath(place.root, name)));
  if (!inDoubt.length) return names;
  const scratch = mkdtempSync(join(place.gitDir, 'improve-endings-'));
  try {
    await git(place, ['checkout-index', `--prefix=${scratch}/`, '-z', '--stdin'], {
      ...RAW,
      input: inDoubt.join('\0'),
    });
    const untouched = new Set(inDoubt.filter((name) => isSameFile(rawPath(place.root, name), rawPath(scratch, name))));
    return names.filter((name) => !untouched.has(name));
  } finally {
    await remove(scratch);
  }
}

function isTextWithCrlf(path: Buffer): boolean {
  const sample = entryAt(path)?.isFile() ? readSlice(path, 0, SAMPLE_BYTES) : null;
  return !!sample?.includes('\r\n') && !sample.includes(0);
}

function isSameFile(one: Buffer, other: Buffer): boolean {
  const [a, b] = [entryAt(one), entryAt(other)];
  const looksAlike = !!a && !!b?.isFile() && a.size === b.size && (a.mode & 0o100) === (b.mode & 0o100);
  return looksAlike && readFileSync(one).equals(readFileSync(other));
}
