import { withoutAttributes } from './diff.js';
import { fields, type GitPlace, git, gitFailure, objectId, tryGit } from './git.js';

export type Merge<T> = T | { conflicts: string[] };

/** One commit that contains all of these, made without a checkout. The same commits always give the same id. */
export async function mergeCommits(place: GitPlace, commits: string[]): Promise<Merge<{ commit: string }>> {
  const unique = [...new Set(commits.map(objectId))];
  const tips = unique.length > 1 ? (await git(place, ['merge-base', '--independent', ...unique])).split('\n') : unique;
  let [commit = '', ...others] = tips.sort();
  for (const other of others) {
    const merged = await mergeTrees(place, commit, other);
    if ('conflicts' in merged) return merged;
    const date = await git(place, ['log', '-1', '--no-show-signature', '--format=%cI', commit, other]);
    commit = await git(place, ['commit-tree', merged.tree, '-p', commit, '-p', other], {
      input: 'Merge reviewed checkpoints\n',
      env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
    });
  }
  return { commit };
}

export async function mergeTrees(place: GitPlace, ours: string, theirs: string): Promise<Merge<{ tree: string }>> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', objectId(ours), objectId(theirs)];
  const { exitCode, stdout, stderr } = await withoutAttributes(place, (bare) => tryGit(bare, args));
  const [tree, ...conflicts] = fields(stdout);
  if (!tree) throw await gitFailure(place, args, stderr);
  return exitCode === 0 ? { tree } : { conflicts };
}
