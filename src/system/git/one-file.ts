import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { remove } from '../../base/files.js';
import { withPrivateIndex } from './candidate.js';
import { type GitPlace, git, gitStream, objectId, RAW } from './git.js';
import type { EntryChange } from './mix.js';

/** The content of one side of a change. A side that is no file has none. */
export async function bytesOf(place: GitPlace, entry: string | null): Promise<Buffer> {
  const [mode = '', id = ''] = entry?.split(' ') ?? [];
  return mode.startsWith('100') ? buffer(gitStream(place, ['cat-file', 'blob', objectId(id)])) : Buffer.alloc(0);
}

/** Gives a changed file of a worktree this content and its earlier mode. Git writes it, and follows no agent's link. */
export async function putFile(worktree: GitPlace, { rawName, before }: EntryChange, content: Buffer): Promise<void> {
  const scratch = mkdtempSync(join(worktree.gitDir, 'improve-put-'));
  try {
    const place = withPrivateIndex(worktree, join(scratch, 'index'));
    const id = await git(place, ['hash-object', '-w', '--stdin'], { ...RAW, input: content.toString('latin1') });
    const entry = `${before?.split(' ')[0]} ${id}\t${rawName}\0`;
    await git(place, ['update-index', '--replace', '-z', '--index-info'], { ...RAW, input: entry });
    await git(place, ['checkout-index', '--force', '-z', '--stdin'], { ...RAW, input: `${rawName}\0` });
  } finally {
    await remove(scratch);
  }
}
