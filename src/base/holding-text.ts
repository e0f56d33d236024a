import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { takingTurns } from './copy-entries.js';
import { rawPath } from './files.js';

/** Larger ones are programs and archives, which were made elsewhere. */
const MAX_BYTES = 32 * 1024 * 1024;

/** Those of these files and links, by their raw names, that hold one of these texts. */
export async function entriesHolding(root: string, names: Iterable<string>, texts: string[]): Promise<string[]> {
  const pause = takingTurns();
  const found: string[] = [];
  for (const name of names) {
    await pause();
    const path = rawPath(root, name);
    const entry = lstatSync(path);
    const isRead = entry.isFile() && entry.size <= MAX_BYTES;
    const content = entry.isSymbolicLink() ? readlinkSync(path, 'buffer') : isRead ? readFileSync(path) : null;
    if (texts.some((text) => content?.includes(text))) found.push(name);
  }
  return found;
}
