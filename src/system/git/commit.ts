import { GitError, type GitPlace, git, gitOrNull, objectId } from './git.js';
import type { Repository } from './repository.js';
import { clearIndexLock, setRefs, type Worktree } from './worktree.js';

const SIGNING_DEADLINE_MS = 20_000;

export interface CommitSpec {
  branch: string;
  parent: string;
  /** Where the branch must be. By default at the parent. */
  expected?: string;
  tree: string;
  message: string;
}

/** Puts one commit of exactly this tree on the branch, unless the branch has moved. */
export async function commitTree(
  repository: Repository,
  { branch, parent, expected = parent, tree, message }: CommitSpec,
): Promise<string> {
  const commit = await writeCommit(repository, tree, [parent], message);
  await setRefs(repository, [{ ref: `refs/heads/${branch}`, id: commit, expected }]);
  return commit;
}

/** A commit that no branch holds yet, signed if the repository signs. No hook runs. */
export async function writeCommit(place: GitPlace, tree: string, parents: string[], message: string): Promise<string> {
  // commit-tree ignores commit.gpgsign, so it is asked for here.
  const signs = (await gitOrNull(place, ['config', '--bool', 'commit.gpgsign'])) === 'true';
  const args = ['commit-tree', objectId(tree), ...parents.flatMap((parent) => ['-p', objectId(parent)])];
  if (!signs) return git(place, args, { input: message });
  return git(place, [...args, '-S'], { input: message, timeoutMs: SIGNING_DEADLINE_MS }).catch((error: Error) => {
    throw new GitError(`The commit could not be signed; unlock the signing key. ${error.message}`);
  });
}

/** The trailer that `git commit --signoff` adds. */
export async function signOff(place: GitPlace): Promise<string> {
  return `Signed-off-by: ${(await git(place, ['var', 'GIT_COMMITTER_IDENT'])).replace(/(?<=>) \d+ \S+$/, '')}`;
}

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  message: string;
}

export async function readCommit(repository: Repository, ref: string): Promise<Commit | null> {
  const format = '--format=%H%x00%T%x00%P%x00%B';
  const shown = await gitOrNull(repository, [
    'log',
    '-1',
    '--no-show-signature',
    format,
    '--end-of-options',
    `${ref}^{commit}`,
    '--',
  ]);
  if (!shown) return null;
  const [id = '', tree = '', parents = '', message = ''] = shown.split('\0');
  return { id, tree, parents: parents.split(' ').filter(Boolean), message };
}

/** Makes `git status` in the worktree clean again after its branch has moved to this commit. */
export async function alignIndex(worktree: Worktree, commit: string): Promise<void> {
  clearIndexLock(worktree);
  await git(worktree, ['read-tree', '--reset', objectId(commit)]);
}
