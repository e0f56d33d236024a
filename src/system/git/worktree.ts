import { renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import {
  despiteReadOnlyFolders,
  entryAt,
  listFolder,
  readIfPresent,
  readJsonIfWhole,
  realPathOrNull,
  remove,
  writeJson,
} from '../../base/files.js';
import { withLock } from '../process/lock.js';
import type { Home } from '../store/home.js';
import { filtersOff } from './filters.js';
import { GitError, type GitPlace, git, objectId, repositoryAway } from './git.js';
import { copyIncludedFiles } from './included.js';
import { findCommit, type Repository } from './repository.js';
import { checkOutSubmodules, type Submodule } from './submodules.js';

export interface Worktree extends GitPlace {
  notes: WorktreeNotes;
}

/** Kept in the worktree's git folder, which no sandbox can write. Its presence says that creation finished. */
export interface WorktreeNotes {
  submodules: Submodule[];
  /** Submodules that the user never fetched. */
  unfetched?: string[];
  /** Files whose edits are not part of a candidate. */
  leftOut?: string[];
  /** Included files, and large folders that setup made. They are never part of a candidate. */
  neverCaptured: string[];
  /** Other untracked files that setup left, with their times. One becomes part of a candidate when it is written again. */
  leftovers: Record<string, number>;
  setUp: boolean;
  /** Set once the user's own setup has run here: the results that it has left. */
  ownSetup?: string[];
}

/** On disk, one field keeps the name that it was released with. */
type StoredNotes = Omit<WorktreeNotes, 'neverCaptured'> & { furniture: string[] };

export interface WorktreeSpec {
  path: string;
  commit: string;
  /** Without one, HEAD is detached. */
  branch?: string;
  /** What the index and the files hold, if not the commit's tree. */
  tree?: string | null;
  /** Whether to copy the ignored files that `.worktreeinclude` lists. */
  include?: boolean;
}

/** Returns the worktree, having created it, or redone a creation that was cut short. */
export async function ensureWorktree(home: Home, repository: Repository, spec: WorktreeSpec): Promise<Worktree> {
  const existing = await openWorktree(repository, spec.path);
  if (existing) return existing;

  if (!entryAt(repository.commonDir)) throw repositoryAway(repository.commonDir);
  // Another repository may stand in its place.
  if (spec.branch && entryAt(spec.path) && !(await findCommit(repository, spec.commit)))
    throw new GitError(
      `${repository.root} no longer has the commit ${spec.commit}. Fetch it, or bring the repository back.`,
    );
  // A folder that git no longer knows, as after a fresh clone of the repository, may hold the only copy of its work.
  if (spec.branch && entryAt(spec.path) && !gitDirOf(repository, spec.path))
    renameSync(spec.path, `${spec.path}.lost-${Date.now()}`);
  await removeWorktree(home, repository, spec.path);
  await withLock(home.lock('worktrees', repository.commonDir), async () => {
    // No --track and no branch name as the start, so git has no reason to write the shared config.
    if (spec.branch && !(await findCommit(repository, `refs/heads/${spec.branch}`))) {
      await createBranch(repository, spec.branch, spec.commit);
    }
    const start = spec.branch ? [spec.path, spec.branch] : ['--detach', spec.path, objectId(spec.commit)];
    await git(repository, ['worktree', 'add', '--quiet', '--no-checkout', ...start]);
  });

  const place = await placeOf(repository, spec.path);
  if (!place) throw new Error(`git did not register the worktree ${spec.path}.`);
  // Git gives a new worktree the user's sparse patterns, and a gate must see the whole commit.
  rmSync(join(place.gitDir, 'info', 'sparse-checkout'), { force: true });
  // git-crypt looks for its keys in the worktree's own git folder.
  const keys = [repository.gitDir, repository.commonDir].map((folder) => join(folder, 'git-crypt')).find(entryAt);
  if (keys) symlinkSync(relative(place.gitDir, keys), join(place.gitDir, 'git-crypt'));
  await resetTo(place, spec.commit);
  const neverCaptured = spec.include ? await copyIncludedFiles(repository, spec.path) : [];
  if (spec.tree) await resetTo(place, spec.tree);
  const submodules = await checkOutSubmodules(repository.root, place);
  const worktree = { ...place, notes: { ...submodules, neverCaptured, leftovers: {}, setUp: false } };
  saveNotes(worktree, {});
  return worktree;
}

/** Null unless Improve finished creating a worktree there and it is still there. */
export async function openWorktree(repository: Repository, path: string): Promise<Worktree | null> {
  const place = entryAt(path)?.isDirectory() ? await placeOf(repository, path) : null;
  if (!place || !entryAt(notesFile(place))) return null;
  // Damaged notes are no reason to rebuild a worktree that may hold work.
  const stored = readJsonIfWhole<StoredNotes>(notesFile(place)) ?? {
    submodules: [],
    furniture: [],
    leftovers: {},
    setUp: true,
  };
  repairLink(place);
  const { furniture: neverCaptured, ...notes } = stored;
  return { ...place, notes: { ...notes, neverCaptured } };
}

export function saveNotes(worktree: Worktree, changes: Partial<WorktreeNotes>): void {
  worktree.notes = { ...worktree.notes, ...changes };
  const { neverCaptured: furniture, ...notes } = worktree.notes;
  writeJson(notesFile(worktree), { ...notes, furniture } satisfies StoredNotes);
}

/** Sets the index and the tracked files to a tree. HEAD stays. */
export async function resetTo(place: GitPlace, treeish: string): Promise<void> {
  clearIndexLock(place);
  await despiteReadOnlyFolders(place.root, () => git(place, ['read-tree', '--reset', '-u', objectId(treeish)]));
}

/** Brings the submodules to the commits that the index names, after a reset to another tree. */
export async function updateSubmodules(repository: Repository, worktree: Worktree): Promise<void> {
  const before = worktree.notes.submodules;
  if (!before.length && !entryAt(join(worktree.root, '.gitmodules'))) return;
  const now = await checkOutSubmodules(repository.root, worktree, before);
  for (const { path } of before.filter((old) => !now.submodules.some((one) => one.path === old.path))) {
    const root = join(worktree.root, path);
    if (realPathOrNull(root) === root && entryAt(join(root, '.git'))) await remove(root);
  }
  saveNotes(worktree, now);
}

/** Puts HEAD on a branch, or at a commit with no branch. No file changes. */
export async function setHead(worktree: Worktree, head: { branch: string } | { commit: string }): Promise<void> {
  const args =
    'branch' in head
      ? ['symbolic-ref', 'HEAD', `refs/heads/${head.branch}`]
      : ['update-ref', '--no-deref', 'HEAD', objectId(head.commit)];
  await git(worktree, args);
}

/** Like `resetTo`, and removes untracked files too. Ignored ones, the build caches, stay. */
export async function restore(place: GitPlace, treeish: string, spared: string[] = []): Promise<void> {
  await resetTo(place, treeish);
  const args = ['clean', '-ffdq', '--', '.', ...spared.map((path) => `:(exclude,literal)${path}`)];
  await despiteReadOnlyFolders(place.root, () => git(place, args));
}

/** Like `resetTo`, and leaves no other file at all. */
export async function wipe(place: GitPlace, treeish: string): Promise<void> {
  await resetTo(place, treeish);
  await despiteReadOnlyFolders(place.root, () => git(place, ['clean', '-ffdxq']));
}

/** Not `git worktree prune`, which would also forget the user's own worktrees on an unmounted disk. */
export async function removeWorktree(home: Home, repository: Repository, path: string): Promise<void> {
  const gitDir = gitDirOf(repository, path);
  if (gitDir) rmSync(notesFile({ gitDir }), { force: true });
  await remove(path);
  if (gitDir) await withLock(home.lock('worktrees', repository.commonDir), () => remove(gitDir));
}

/** For refs that only Improve writes, so a lock file can only be left from a crash. */
export async function setRefs(
  repository: Repository,
  updates: { ref: string; id: string; expected?: string }[],
): Promise<void> {
  const locks = updates.map(({ ref }) => join(repository.commonDir, `${ref}.lock`));
  for (const lock of locks.filter(entryAt)) rmSync(lock, { force: true });
  const input = updates
    .map(({ ref, id, expected }) => `update ${ref}\0${objectId(id)}\0${expected ? objectId(expected) : ''}\0`)
    .join('');
  await git(repository, ['update-ref', '-z', '--stdin'], { input });
}

export function clearIndexLock(place: GitPlace): void {
  rmSync(join(place.gitDir, 'index.lock'), { force: true });
}

async function createBranch(repository: Repository, branch: string, commit: string): Promise<void> {
  try {
    await setRefs(repository, [{ ref: `refs/heads/${branch}`, id: commit }]);
  } catch (error) {
    const above = dirname(branch);
    if (!(await findCommit(repository, `refs/heads/${above}`))) throw error;
    const advice = `To rename yours, run: git branch -m ${above} ${above}-work`;
    throw new GitError(`Git cannot have a branch ${branch} beside your branch "${above}". ${advice}`);
  }
}

async function placeOf(repository: Repository, path: string): Promise<GitPlace | null> {
  const gitDir = gitDirOf(repository, path) ?? followMove(repository, path);
  return gitDir
    ? { root: path, gitDir, env: repository.env, signal: repository.signal, config: await filtersOff(repository) }
    : null;
}

/** Found from the repository's side, since the worktree's own `.git` file is in an agent's reach. */
function gitDirOf(repository: Repository, path: string): string | undefined {
  const folder = join(repository.commonDir, 'worktrees');
  const likely = (name: string): number => Number(path.endsWith(name));
  return listFolder(folder)
    .sort((a, b) => likely(b) - likely(a))
    .map((name) => join(folder, name))
    .find((gitDir) => {
      const link = readIfPresent(join(gitDir, 'gitdir'))?.toString().replace(/\n$/, '');
      return link !== undefined && dirname(resolve(gitDir, link)) === path;
    });
}

/** A worktree moves with IMPROVE_HOME, and git's note of it then leads nowhere. */
function followMove({ commonDir }: Repository, path: string): string | undefined {
  const gitDir = join(commonDir, 'worktrees', basename(path));
  const old = readIfPresent(join(gitDir, 'gitdir'))?.toString().trim();
  const hasMoved =
    old && !entryAt(resolve(gitDir, old)) && entryAt(notesFile({ gitDir })) && entryAt(join(path, '.git'));
  if (!hasMoved) return undefined;
  writeFileSync(join(gitDir, 'gitdir'), `${join(path, '.git')}\n`);
  return gitDir;
}

function repairLink({ root, gitDir }: GitPlace): void {
  const link = join(root, '.git');
  const content = `gitdir: ${gitDir}\n`;
  if (entryAt(link)?.isFile() && readIfPresent(link)?.toString() === content) return;
  rmSync(link, { recursive: true, force: true });
  writeFileSync(link, content);
}

function notesFile({ gitDir }: Pick<GitPlace, 'gitDir'>): string {
  return join(gitDir, 'improve-notes.json');
}
