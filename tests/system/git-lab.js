import { join } from 'node:path';
import { capture } from '../../dist/src/system/git/candidate.js';
import { changedPaths } from '../../dist/src/system/git/diff.js';
import { openRepository, requireCommit } from '../../dist/src/system/git/repository.js';
import { ensureWorktree } from '../../dist/src/system/git/worktree.js';
import { Home } from '../../dist/src/system/store/home.js';
import { openLab } from '../support/lab.js';

/** A lab that makes worktrees itself, and needs no server. */
export async function openGitLab(t, options) {
  const lab = await openLab(t, { ownHome: true, ...options });
  const home = new Home(lab.env);
  const create = async (name = 'one', from = lab.repo) => {
    const repository = await openRepository(from, lab.env);
    const commit = await requireCommit(repository);
    const worktree = await ensureWorktree(home, repository, {
      path: join(home.worktrees(repository.root), name),
      commit,
      branch: `improve/${name}`,
      include: true,
    });
    const changed = async () => changedPaths(repository, commit, (await capture(worktree)).tree);
    return { repository, worktree, commit, changed, at: (path) => join(worktree.root, path) };
  };
  return { ...lab, create };
}
