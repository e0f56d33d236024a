import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { remove } from '../../base/files.js';
import { fields, type GitPlace, git, objectId, RAW, shown } from './git.js';

const RAW_DIFF = ['diff-tree', '-r', '-z', '--raw', '--no-renames'];

/** One path that differs between two trees. Each side is its mode and object, or null where it is absent. */
export interface EntryChange {
  path: string;
  rawName: string;
  before: string | null;
  after: string | null;
}

export async function entryChanges(place: GitPlace, from: string, to: string): Promise<EntryChange[]> {
  const listed = fields(await git(place, [...RAW_DIFF, objectId(from), objectId(to)], RAW));
  return Array.from({ length: listed.length / 2 }, (_, at) =>
    entryChange(String(listed[2 * at]), String(listed[2 * at + 1])),
  );
}

/** The same for many pairs of commits, in their order, in one git call. */
export async function entryChangesOfAll(
  place: GitPlace,
  pairs: { from: string; to: string }[],
): Promise<EntryChange[][]> {
  const input = pairs.map(({ from, to }) => `${objectId(to)} ${objectId(from)}\n`).join('');
  const listed = fields(await git(place, [...RAW_DIFF, '--stdin', '--always'], { ...RAW, input }));
  const all: EntryChange[][] = [];
  for (let at = 0; at < listed.length; at++) {
    const field = String(listed[at]);
    if (field.startsWith(':')) all.at(-1)?.push(entryChange(field, String(listed[++at])));
    else all.push([]);
  }
  return all;
}

/** Each raw name in a commit, with its mode and object. */
export async function entriesOf(place: GitPlace, commit: string): Promise<Map<string, string>> {
  const listed = fields(await git(place, ['ls-tree', '-r', '-z', objectId(commit)], RAW));
  return new Map(
    listed.map((entry) => {
      const tab = entry.indexOf('\t');
      return [entry.slice(tab + 1), entry.slice(0, tab).replace(/ \w+ /, ' ')];
    }),
  );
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

function entryChange(summary: string, rawName: string): EntryChange {
  const [oldMode, newMode, oldId, newId] = summary.slice(1).split(' ');
  const entry = (mode?: string, id?: string): string | null => (Number(mode) ? `${mode} ${id}` : null);
  return { path: shown(rawName), rawName, before: entry(oldMode, oldId), after: entry(newMode, newId) };
}
