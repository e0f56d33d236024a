// A folder of links in place of a link to a folder, for a sandbox that cannot start beside the latter.
// Git is told not to look, so neither a candidate nor a gate's `git status` sees it. Any reset brings the link back.

import { mkdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { entryAt, linkTarget, listFolder, readIfPresent, remove } from '../../base/files.js';
import { type GitPlace, gitOrNull } from './git.js';
import { clearIndexLock } from './worktree.js';

const IGNORE_ALL = '*\n# Stands in for a link to ';

export async function standInForLink(place: GitPlace, name: string): Promise<void> {
  const path = join(place.root, name);
  const target = linkTarget(path);
  if (!target) return;
  clearIndexLock(place);
  // It fails for a link that git does not track.
  await gitOrNull(place, ['update-index', '--assume-unchanged', '--', name]);
  const [draft, folder] = [`${place.root}.stand-in`, resolve(place.root, target)];
  await remove(draft);
  mkdirSync(draft);
  const children = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? listFolder(folder) : [];
  for (const child of children.filter((one) => one !== '.gitignore'))
    symlinkSync(relative(path, join(folder, child)), join(draft, child));
  writeFileSync(join(draft, '.gitignore'), IGNORE_ALL + target);
  rmSync(path);
  renameSync(draft, path);
}

/** Where the link leads that is at this path, or that the folder there stands in for. */
export function linkBehind(path: string): string | null {
  const rules = join(path, '.gitignore');
  const note = entryAt(path)?.isDirectory() && entryAt(rules)?.isFile() ? String(readIfPresent(rules)) : '';
  return note.startsWith(IGNORE_ALL) ? note.slice(IGNORE_ALL.length) : linkTarget(path);
}

export async function putBackLink(place: GitPlace, name: string): Promise<void> {
  const path = join(place.root, name);
  const target = linkBehind(path);
  if (!target || linkTarget(path)) return;
  await remove(path);
  symlinkSync(target, path);
  await gitOrNull(place, ['update-index', '--no-assume-unchanged', '--', name]);
}
