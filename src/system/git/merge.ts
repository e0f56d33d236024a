import { withoutAttributes } from './diff.js';
import { fields, type GitPlace, git, gitFailure, objectId, tryGit } from './git.js';
import { withMergeAttributes } from './merge-attributes.js';

export type Merge<T> = T | { conflicts: string[] };

export interface MergeOptions {
  /** Whether the attributes of the first side hold, such as `merge=union`. */
  attributes?: boolean;
}

/** A user's own settings must not change what a merge gives, nor have it run a filter. */
const PLAIN_MERGE = ['merge.conflictStyle=merge', 'merge.renormalize=false', 'merge.default=text'];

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

export async function mergeTrees(
  place: GitPlace,
  ours: string,
  theirs: string,
  options: MergeOptions = {},
): Promise<Merge<{ tree: string }>> {
  const { tree, conflicts } = await merge(place, ours, theirs, options);
  return conflicts ? { conflicts } : { tree };
}

/** The difference between the files of two commits. */
export interface Step {
  from: string;
  to: string;
}

export interface Replay {
  /** With git's markers, where there are conflicts. */
  tree: string;
  conflicts: string[] | null;
}

/** What `onto` becomes with that step, and with nothing else that its end has: a cherry-pick. */
export async function replayChange(
  place: GitPlace,
  { from, to }: Step,
  onto: string,
  options: MergeOptions = {},
): Promise<Replay> {
  const [ours, theirs] = await Promise.all([mergeSide(place, onto, from), mergeSide(place, to, from)]);
  return merge(place, ours, theirs, options);
}

/** Before 2.40 git cannot be told the merge base, so each side becomes a commit that has it for its parent. */
export function mergeSide(place: GitPlace, commit: string, base: string): Promise<string> {
  return throwawayCommit(place, `${objectId(commit)}^{tree}`, base);
}

/** It needs no identity, and the same arguments give the same id. */
export function throwawayCommit(place: GitPlace, tree: string, parent: string): Promise<string> {
  const nobody = { NAME: 'Improve', EMAIL: 'improve@example.invalid', DATE: '2000-01-01T00:00:00Z' };
  const env = Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((role) =>
      Object.entries(nobody).map(([key, value]) => [`GIT_${role}_${key}`, value]),
    ),
  );
  return git(place, ['commit-tree', tree, '-p', objectId(parent)], { input: 'Trial\n', env });
}

async function merge(
  place: GitPlace,
  ours: string,
  theirs: string,
  { attributes = true }: MergeOptions,
): Promise<Replay> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', objectId(ours), objectId(theirs)];
  const run = (here: GitPlace) => tryGit({ ...here, config: [...(here.config ?? []), ...PLAIN_MERGE] }, args);
  const { exitCode, stdout, stderr } = await (attributes
    ? withMergeAttributes(place, ours, run)
    : withoutAttributes(place, run));
  const [tree, ...conflicts] = fields(stdout);
  if (!tree) throw await gitFailure(place, args, stderr);
  return { tree, conflicts: exitCode === 0 ? null : conflicts };
}
