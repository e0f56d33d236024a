import { copyFileSync, existsSync, mkdtempSync, statSync, utimesSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { entryAt, makeFolder, rawPath, remove } from '../../base/files.js';
import type { Candidate } from '../../model/status/run.js';
import { fields, type GitPlace, git, gitOrNull, objectId, RAW, shown } from './git.js';
import { withoutUntouched } from './line-endings.js';
import type { Repository } from './repository.js';
import { editedSubmodules, filledSubmodules } from './submodules.js';
import { clearIndexLock, setRefs, type Worktree } from './worktree.js';

const UNTRACKED = ['ls-files', '-z', '--others', '--exclude-standard'];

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
    const list = async (...args: string[]): Promise<string[]> => fields(await git(place, args, RAW));
    const [head, modified, untracked, submodules, renamed] = await Promise.all([
      git(place, ['rev-parse', 'HEAD']),
      list('diff-files', '-z', '--name-only', '--ignore-submodules=dirty'),
      list(...UNTRACKED),
      editedSubmodules(worktree, worktree.notes.submodules),
      renamedInCase(place),
    ]);
    const leftOut = new Set([...submodules, ...(worktree.notes.leftOut ?? [])]);
    const isNew = isNotFromSetup(worktree);
    const found = [...untracked, ...renamed.values()].filter((name) => isNew(shown(name)) && !leftOut.has(shown(name)));
    const added: string[] = [];
    for (const name of found) {
      if (!name.endsWith('/') && !(await isLinkToIgnoredFolder(place, shown(name), scratch))) added.push(name);
    }
    // A submodule that is not edited stays at the commit that the index names.
    const isSubmodule = (name: string): boolean =>
      worktree.notes.submodules.some(({ path }) => path === shown(name)) &&
      !!entryAt(rawPath(worktree.root, name))?.isDirectory();
    const changed = modified.filter((name) => !leftOut.has(shown(name)) && !isSubmodule(name));
    const gone = new Set([...changed.filter((name) => !isStillTracked(worktree, name)), ...renamed.keys()]);
    const edited = await withoutUntouched(
      place,
      changed.filter((name) => !gone.has(name)),
    );
    const update = (names: string[], ...options: string[]): Promise<string> | false =>
      names.length > 0 &&
      git(place, ['update-index', ...options, '-z', '--stdin'], { ...RAW, input: names.join('\0') });
    // Removals first, so that a folder can take a file's name.
    await update([...gone], '--force-remove');
    await update([...edited, ...added], '--add', '--replace');
    const nested = found.filter((name) => name.endsWith('/')).map(shown);
    const uncaptured = [...submodules, ...filledSubmodules(worktree, worktree.notes.unfetched ?? []), ...nested];
    return { head, tree: await git(place, ['write-tree']), uncaptured };
  } finally {
    await remove(scratch);
  }
}

/** For a checkout that Improve did not make. */
export function captureAny(place: GitPlace): Promise<Capture> {
  return capture({ ...place, notes: { submodules: [], neverCaptured: [], leftovers: {}, setUp: false } });
}

/** Undoes an executor's edits to the files that are left out of a candidate. Any later one is then a person's. */
export async function putBackLeftOut(worktree: Worktree): Promise<void> {
  const paths = (worktree.notes.leftOut ?? []).filter((path) => entryAt(join(worktree.root, path)));
  if (!paths.length) return;
  clearIndexLock(worktree);
  // It fails for those that git does not track, and goes on with the others.
  await gitOrNull(worktree, ['checkout-index', '--force', '--quiet', '--', ...paths]);
  await gitOrNull(worktree, ['clean', '-fq', '--', ...paths.map((path) => `:(literal)${path}`)]);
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
  const args = ['diff', '-z', '--name-only', '--no-ext-diff', '--no-textconv', '--ignore-submodules'];
  return (await withoutUntouched(place, fields(await git(place, args, RAW)))).map(shown);
}

/** Untracked files that git does not ignore. A nested repository, and with `--directory` a folder, ends in a slash. */
export async function untrackedPaths(place: GitPlace, ...options: string[]): Promise<string[]> {
  return fields(await git(place, [...UNTRACKED, ...options]));
}

export function isNotFromSetup({ root, notes }: Worktree): (path: string) => boolean {
  const neverCaptured = new Set(notes.neverCaptured);
  const isNeverCaptured = (path: string): boolean =>
    neverCaptured.has(path) || parentsOf(path).some((parent) => neverCaptured.has(`${parent}/`));
  const isLeftover = (path: string): boolean =>
    Object.hasOwn(notes.leftovers, path) && notes.leftovers[path] === entryAt(join(root, path))?.mtimeMs;
  return (path) => !isNeverCaptured(path) && !isLeftover(path);
}

export function withPrivateIndex(place: GitPlace, index: string): GitPlace {
  const original = join(place.gitDir, 'index');
  copyFileSync(original, index);
  // Git rereads files as new as the index, so the copy must not look newer than it is.
  const { atime, mtime } = statSync(original);
  utimesSync(index, atime, mtime);
  return { ...place, env: { ...place.env, GIT_INDEX_FILE: index } };
}

/** Where the disk ignores case, as on macOS, git does not notice `a.js` becoming `A.js`. Gives new names by old ones. */
async function renamedInCase(place: GitPlace): Promise<Map<string, string>> {
  const ignoresCase = existsSync(join(place.gitDir, 'head'));
  if (!ignoresCase) return new Map();
  const exact = { ...place, config: [...(place.config ?? []), 'core.ignorecase=false'] };
  const [tracked, untracked] = await Promise.all([git(place, ['ls-files', '-z'], RAW), git(exact, UNTRACKED, RAW)]);
  // A folder may be tracked in two spellings, so only a file's own name counts.
  const keyOf = (name: string): string => join(dirname(name), basename(name).toLowerCase());
  const newNames = new Map(fields(untracked).map((name) => [keyOf(name), name]));
  return new Map(
    fields(tracked).flatMap((name) => (newNames.has(keyOf(name)) ? [[name, String(newNames.get(keyOf(name)))]] : [])),
  );
}

function isStillTracked({ root, notes }: Worktree, name: string): boolean {
  if (parentsOf(name).some((parent) => !entryAt(rawPath(root, parent))?.isDirectory())) return false;
  const entry = entryAt(rawPath(root, name));
  return entry !== null && (!entry.isDirectory() || notes.submodules.some(({ path }) => path === shown(name)));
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
