import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { remove } from '../../base/files.js';
import { fields, type GitPlace, git, objectId, RAW, shown } from './git.js';

/** One path that differs between two trees. Each side is its mode and object, or null where it is absent. */
export interface EntryChange {
  path: string;
  rawName: string;
  before: string | null;
  after: string | null;
}

export async function entryChanges(place: GitPlace, from: string, to: string): Promise<EntryChange[]> {
  const listed = fields(
    await git(place, ['diff-tree', '-r', '-z', '--raw', '--no-renames', objectId(from), objectId(to)], RAW),
  );
  return Array.from({ length: listed.length / 2 }, (_, at) => {
    const [oldMode, newMode, oldId, newId] = String(listed[2 * at])
      .slice(1)
      .split(' ');
    const entry = (mode?: string, id?: string): string | null => (Number(mode) ? `${mode} ${id}` : null);
    const rawName = String(listed[2 * at + 1]);
    return { path: shown(rawName), rawName, before: entry(oldMode, oldId), after: entry(newMode, newId) };
  });
}

/** That tree with these paths as one side of their change has them. No checkout is touched. */
export async function treeWith(
  place: GitPlace,
  treeish: string,
  changes: EntryChange[],
  side: 'before' | 'after',
): Promise<string> {
  const scratch = mkdtempSync(join(place.gitDir, 'improve-mix-'));
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };
  const input = changes
    .map((change) => `${change[side] ?? `0 ${'0'.repeat(treeish.length)}`}\t${change.rawName}\0`)
    .join('');
  try {
    await git(place, ['read-tree', objectId(treeish)], { env });
    await git(place, ['update-index', '--replace', '-z', '--index-info'], { ...RAW, env, input });
    return await git(place, ['write-tree'], { env });
  } finally {
    await remove(scratch);
  }
}
