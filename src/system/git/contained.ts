import { changedPaths } from './diff.js';
import { type GitPlace, git, objectId } from './git.js';
import { mergeBase } from './history.js';
import { mergeTrees } from './merge.js';
import { treeOf } from './repository.js';

const MAX_LANDINGS_TRIED = 50;
const MAX_PATHS_FOLLOWED = 200;

/** Whether `target` has all of a commit's changes: by a merge, a cherry-pick, or a squash, even one edited since. */
export async function holdsChanges(place: GitPlace, commit: string, target: string): Promise<boolean> {
  const fork = await mergeBase(place, commit, target);
  if (!fork || fork === commit) return !!fork;
  if (await addsNothing(place, commit, target)) return true;
  // A squash whose lines were edited later no longer merges cleanly, but did at the commit that brought it.
  const paths = (await changedPaths(place, fork, commit))
    .slice(0, MAX_PATHS_FOLLOWED)
    .map((path) => `:(literal)${path}`);
  const touching = await git(place, ['rev-list', '--reverse', target, `^${commit}`, '--', ...paths]);
  for (const landing of lines(touching).slice(0, MAX_LANDINGS_TRIED)) {
    if (await addsNothing(place, commit, landing)) return true;
  }
  return false;
}

/** Whether a commit that `target` has, and `since` has not, has this line in its message. */
export async function hasMessageLine(place: GitPlace, line: string, since: string, target: string): Promise<boolean> {
  const range = `${objectId(since)}..${objectId(target)}`;
  const messages = await git(place, ['log', '--no-show-signature', '--format=%B', '-F', `--grep=${line}`, range]);
  return lines(messages).some((found) => found.trim() === line);
}

/** The tips of the branches below this folder of refs that have the commit and go beyond it. */
export async function tipsAbove(place: GitPlace, commit: string, folder: string): Promise<string[]> {
  const tips = await git(place, ['for-each-ref', '--format=%(objectname)', `--contains=${objectId(commit)}`, folder]);
  return [...new Set(lines(tips))].filter((tip) => tip !== commit);
}

async function addsNothing(place: GitPlace, commit: string, target: string): Promise<boolean> {
  const merged = await mergeTrees(place, target, commit).catch(() => null);
  return merged !== null && 'tree' in merged && merged.tree === (await treeOf(place, target));
}

function lines(output: string): string[] {
  return output.split('\n').filter(Boolean);
}
