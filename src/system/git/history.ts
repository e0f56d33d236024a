import { randomUUID } from 'node:crypto';
import { withoutAttributes } from './diff.js';
import { type GitPlace, git, gitOrNull, objectId } from './git.js';
import { findCommit } from './repository.js';

/** Arguments of `git rev-list`. */
export const USERS_BRANCHES = ['--exclude=improve/*', '--branches', '--exclude=*/improve/*', '--remotes'];

const USUAL_BRANCHES = ['main', 'master', 'trunk', 'develop'];

/** What the remote calls its default; without a remote, the first of the usual names that exists. */
export async function defaultBranch(place: GitPlace): Promise<{ name: string; commit: string } | null> {
  const remote = await gitOrNull(place, ['symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD']);
  const configured = await gitOrNull(place, ['config', 'init.defaultBranch']);
  for (const name of [remote, configured, ...USUAL_BRANCHES, ...USUAL_BRANCHES.map((usual) => `origin/${usual}`)]) {
    const commit = name && (await findCommit(place, name));
    if (name && commit) return { name, commit };
  }
  return null;
}

export function mergeBase(place: GitPlace, one: string, other: string): Promise<string | null> {
  return gitOrNull(place, ['merge-base', objectId(one), objectId(other)]);
}

/** The lines of the file at `to` that differ from `from`. A deletion counts as the two lines around it. */
export async function changedLines(
  place: GitPlace,
  from: string,
  to: string,
  path: string,
): Promise<[number, number][]> {
  const args = ['diff-tree', '-p', '-U0', '--no-ext-diff', '--no-textconv', objectId(from), objectId(to)];
  const patch = await withoutAttributes(place, (bare) => git(bare, [...args, '--', literal(path)]));
  return [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = '1']) => [
    Number(start),
    Number(start) + (count === '0' ? 1 : Number(count) - 1),
  ]);
}

export function recentSubjects(place: GitPlace, commit: string, count: number): Promise<string> {
  return git(place, ['log', `-${count}`, '--no-show-signature', '--format=%h %s', objectId(commit)]);
}

/** Oldest first. */
export function messagesBetween(place: GitPlace, from: string, to: string): Promise<string> {
  return git(place, ['log', '--reverse', '--no-show-signature', '--format=%B', `${objectId(from)}..${objectId(to)}`]);
}

/** Oldest first. */
export async function commitsBetween(place: GitPlace, from: string, to: string): Promise<string[]> {
  const listed = await git(place, ['rev-list', '--reverse', `${objectId(from)}..${objectId(to)}`]);
  return listed.split('\n').filter(Boolean);
}

export interface LoggedCommit {
  id: string;
  parents: string[];
  message: string;
  /** Empty for a merge. */
  paths: string[];
}

/** Each commit after its parents, in one git call. */
export async function logBetween(place: GitPlace, from: string, to: string): Promise<LoggedCommit[]> {
  // A message or a path may hold any other separator.
  const boundary = randomUUID();
  const args = ['log', '--reverse', '--topo-order', '--no-show-signature', '--no-renames', '--name-only', '-z'];
  const log = await git(place, [
    ...args,
    `--format=${boundary}%H %P%x00%B`,
    `${objectId(from)}..${objectId(to)}`,
    '--',
  ]);
  return log
    .split(boundary)
    .slice(1)
    .map((entry) => {
      const [ids = '', message = '', first = '', ...others] = entry.split('\0');
      const [id = '', ...parents] = ids.trim().split(' ');
      return { id, parents, message, paths: [first.replace(/^\n/, ''), ...others].filter(Boolean) };
    });
}

/** Whether a branch of the user's, here or on a remote, has a commit with this text in its message. */
export async function isMentionedOnABranch(place: GitPlace, text: string): Promise<boolean> {
  return !!(await gitOrNull(place, ['rev-list', '-1', '-F', `--grep=${text}`, ...USERS_BRANCHES]));
}

/** Whether git knows whom to name in a commit. */
export async function hasIdentity(place: GitPlace): Promise<boolean> {
  const known = await Promise.all(
    ['AUTHOR', 'COMMITTER'].map((role) => gitOrNull(place, ['var', `GIT_${role}_IDENT`])),
  );
  return !known.includes(null);
}

function literal(path: string): string {
  return `:(literal)${path}`;
}
