import { copyFileSync, existsSync, mkdtempSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entryAt, makeFolder, remove } from '../../base/files.js';
import type { Candidate } from '../../model/status/run.js';
import { fields, type GitPlace, git, gitOrNull, objectId } from './git.js';
import type { Repository } from './repository.js';
import { editedSubmodules } from './submodules.js';
import { setRefs, type Worktree } from './worktree.js';

export interface Capture extends Candidate {
  /** Edited submodules and nested repositories: work that the tree cannot hold. */
  uncaptured: string[];
}

/**
 * Writes the worktree's state as a tree, through a private index, and changes nothing else.
 * It uses plumbing because `git add` runs git inside nested repositories, under whatever config an agent gave them.
 */
export async function capture(worktree: Worktree): Promise<Capture> {
  const scratch = mkdtempSync(join(worktree.gitDir, 'improve-capture-'));
  try {
    const place = withPrivateIndex(worktree, join(scratch, 'index'));
    const [head, modified, untracked, submodules] = await Promise.all([
      git(place, ['rev-parse', 'HEAD']),
      git(place, ['diff-files', '-z', '--name-only', '--ignore-submodules=dirty']).then(fields),
      untrackedPaths(place).then(withoutSetupFiles(worktree)),
      editedSubmodules(worktree, worktree.notes.submodules),
    ]);
    const nested = untracked.filter((path) => path.endsWith('/'));
    const added: string[] = [];
    for (const path of untracked) {
      if (!path.endsWith('/') && !(await isLinkToIgnoredFolder(place, path, scratch))) added.push(path);
    }
    const changed = modified.filter((path) => !submodules.includes(path));
    if (changed.length + added.length > 0) {
      // Removals first, so that a folder can take a file's name.
      const gone = changed.filter((path) => !isStillTracked(worktree, path));
      if (gone.length)
        await git(place, ['update-index', '--force-remove', '-z', '--stdin'], { input: gone.join('\0') });
      const present = [...changed.filter((path) => isStillTracked(worktree, path)), ...added];
      await git(place, ['update-index', '--add', '--replace', '-z', '--stdin'], { input: present.join('\0') });
    }
    return { head, tree: await git(place, ['write-tree']), uncaptured: [...submodules, ...nested] };
  } finally {
    await remove(scratch);
  }
}

/** For a checkout that Improve did not make. */
export function captureAny(place: GitPlace): Promise<Capture> {
  return capture({ ...place, notes: { submodules: [], neverCaptured: [], leftovers: {}, setUp: false } });
}

/** Keeps a candidate from garbage collection, and notes it as the one to rebuild a lost worktree from. */
export async function pin(repository: Repository, run: string, tree: string): Promise<void> {
  await setRefs(
    repository,
    [objectId(tree), 'latest'].map((name) => ({ ref: `refs/improve/${run}/${name}`, id: tree })),
  );
}

/** Keeps commits and trees that are about to leave a run's branch or worktree from garbage collection. */
export async function pinAside(repository: Repository, run: string, ids: string[]): Promise<void> {
  await setRefs(
    repository,
    ids.map((id) => ({ ref: `refs/improve/${run}/aside-${objectId(id)}`, id })),
  );
}

export function lastPinned(repository: Repository, run: string): Promise<string | null> {
  return gitOrNull(repository, ['rev-parse', '--verify', '--quiet', `refs/improve/${run}/latest`]);
}

/** Tracked files whose content differs from the index. */
export async function editedPaths(place: GitPlace): Promise<string[]> {
  return fields(
    await git(place, ['diff', '-z', '--name-only', '--no-ext-diff', '--no-textconv', '--ignore-submodules']),
  );
}

/** Untracked files that git does not ignore. A nested repository, and with `--directory` a folder, ends in a slash. */
export async function untrackedPaths(place: GitPlace, ...options: string[]): Promise<string[]> {
  return fields(await git(place, ['ls-files', '-z', '--others', '--exclude-standard', ...options]));
}

export function withoutSetupFiles({ root, notes }: Worktree): (paths: string[]) => string[] {
  const neverCaptured = new Set(notes.neverCaptured);
  const isNeverCaptured = (path: string): boolean =>
    neverCaptured.has(path) || parentsOf(path).some((parent) => neverCaptured.has(`${parent}/`));
  const isLeftover = (path: string): boolean =>
    Object.hasOwn(notes.leftovers, path) && notes.leftovers[path] === entryAt(join(root, path))?.mtimeMs;
  return (paths) => paths.filter((path) => !isNeverCaptured(path) && !isLeftover(path));
}

function withPrivateIndex(place: GitPlace, index: string): GitPlace {
  const original = join(place.gitDir, 'index');
  copyFileSync(original, index);
  // Git rereads files as new as the index, so the copy must not look newer than it is.
  const { atime, mtime } = statSync(original);
  utimesSync(index, atime, mtime);
  return { ...place, env: { ...place.env, GIT_INDEX_FILE: index } };
}

function isStillTracked({ root, notes }: Worktree, path: string): boolean {
  if (parentsOf(path).some((parent) => !entryAt(join(root, parent))?.isDirectory())) return false;
  const entry = entryAt(join(root, path));
  return entry !== null && (!entry.isDirectory() || notes.submodules.some((submodule) => submodule.path === path));
}

/** `node_modules/` in .gitignore does not match a link of that name. Git is asked as if the link were the folder. */
async function isLinkToIgnoredFolder(place: GitPlace, path: string, scratch: string): Promise<boolean> {
  const link = join(place.root, path);
  if (!entryAt(link)?.isSymbolicLink()) return false;
  const root = mkdtempSync(join(scratch, 'model-'));
  makeFolder(join(root, path));
  for (const rules of ['.', ...parentsOf(path)].map((parent) => join(parent, '.gitignore'))) {
    if (existsSync(join(place.root, rules))) copyFileSync(join(place.root, rules), join(root, rules));
  }
  return (
    (await gitOrNull({ ...place, root }, ['check-ignore', '--no-index', '-z', '--stdin'], { input: path })) !== null
  );
}

function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [...parentsOf(parent), parent];
}
