// For work that is done on a branch of its own and then carried over to a run's worktree.
import { type GitPlace, git, objectId } from './git.js';
import { clearIndexLock } from './worktree.js';

/** Commits these files, even ignored ones, and returns the commit. */
export async function commitFiles(place: GitPlace, paths: string[], message: string): Promise<string> {
  clearIndexLock(place);
  await git(place, ['update-index', '--add', '--', ...paths]);
  await git(place, ['commit', '--quiet', '--allow-empty', '--no-gpg-sign', '--message', message]);
  return git(place, ['rev-parse', 'HEAD']);
}

/** Applies the change from one tree to another, less some paths, to a worktree's files: all of it or none. */
export async function applyChange(
  place: GitPlace,
  change: { from: string; to: string; except: string[] },
  patchFile: string,
): Promise<void> {
  const exclusions = change.except.map((path) => `:(exclude,literal)${path}`);
  const range = [objectId(change.from), objectId(change.to)];
  await git(place, [
    'diff-tree',
    '-p',
    '--binary',
    '--no-ext-diff',
    '--no-textconv',
    `--output=${patchFile}`,
    ...range,
    '--',
    ...exclusions,
  ]);
  await git(place, ['apply', '--allow-empty', '--whitespace=nowarn', patchFile]);
}
