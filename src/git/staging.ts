// For work that is done on a branch of its own and then carried over to a run's worktree.
import { fields, type GitPlace, git, objectId } from './git.js';
import { clearIndexLock } from './worktree.js';

/** The worktree that has this branch checked out, if any. */
export async function whereCheckedOut(place: GitPlace, branch: string): Promise<string | null> {
  const lines = fields(await git(place, ['worktree', 'list', '--porcelain', '-z']));
  const before = lines.slice(0, Math.max(0, lines.indexOf(`branch refs/heads/${branch}`)));
  return before.findLast((line) => line.startsWith('worktree '))?.slice('worktree '.length) ?? null;
}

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
  await git(place, ['diff-tree', '-p', '--binary', '--no-ext-diff', '--no-textconv', ...range, '--', ...exclusions], {
    toFile: patchFile,
  });
  await git(place, ['apply', '--allow-empty', '--whitespace=nowarn', patchFile]);
}
