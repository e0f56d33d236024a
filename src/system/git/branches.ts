import { join } from 'node:path';
import { listFolder, readIfPresent } from '../../base/files.js';
import { fields, type GitPlace, git, gitOrNull, objectId } from './git.js';
import type { Repository } from './repository.js';

export interface Checkout {
  path: string;
  /** As a full ref. Null if HEAD is detached. */
  branch: string | null;
  locked: boolean;
}

export async function listCheckouts(repository: Repository): Promise<Checkout[]> {
  const listing = await git(repository, ['worktree', 'list', '--porcelain', '-z']);
  return listing
    .split('\0\0')
    .filter(Boolean)
    .map((entry, at) => {
      const value = (name: string): string | undefined =>
        fields(entry)
          .find((field) => field === name || field.startsWith(`${name} `))
          ?.slice(name.length + 1);
      // For a submodule, or a separate git folder, git names that folder as the main checkout.
      const path = at === 0 && repository.gitDir === repository.commonDir ? repository.root : (value('worktree') ?? '');
      return { path, branch: value('branch') ?? null, locked: value('locked') !== undefined };
    });
}

/** Full refs. A checkout's HEAD is detached during a rebase, so `listCheckouts` does not show these. */
export function branchesBeingRebased({ commonDir }: Repository): string[] {
  const linked = listFolder(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));
  return [commonDir, ...linked]
    .flatMap((gitDir) => ['rebase-merge', 'rebase-apply'].map((state) => join(gitDir, state, 'head-name')))
    .flatMap((file) => readIfPresent(file)?.toString().trim() ?? []);
}

/** The full ref that a name stands for. Null for a detached HEAD, a bare commit id or an unknown name. */
export async function refNamed(place: GitPlace, name: string): Promise<string | null> {
  const args = ['rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', name];
  const ref = await gitOrNull(place, args);
  return ref?.startsWith('refs/') ? ref : null;
}

/** The branch that is meant by this name, which may be an alias of it. Null if there is none of exactly that spelling. */
export async function branchNamed(place: GitPlace, name: string): Promise<string | null> {
  const ref = `refs/heads/${name}`;
  const listed = await git(place, ['for-each-ref', '--format=%(refname) %(symref)', ref]);
  const [found, alias] =
    listed
      .split('\n')
      .map((line) => line.split(' '))
      .find(([listedRef]) => listedRef === ref) ?? [];
  return /^refs\/heads\/(.*)/.exec(alias || found || '')?.[1] ?? null;
}

/** Null while HEAD is detached. */
export async function currentBranch(place: GitPlace): Promise<string | null> {
  return (await gitOrNull(place, ['symbolic-ref', '--quiet', 'HEAD']))?.replace('refs/heads/', '') ?? null;
}

/** Null if HEAD was on none then, or if that branch is gone. */
export async function branchCheckedOutAt(place: GitPlace, timeMs: number): Promise<string | null> {
  const log = (await gitOrNull(place, ['reflog', 'show', '--date=unix', '--format=%gd %gs', 'HEAD'])) ?? '';
  const later = Array.from(log.matchAll(/^HEAD@\{(\d+)\} checkout: moving from (\S+)/gm));
  const left = later.findLast(([, seconds]) => Number(seconds) >= Math.floor(timeMs / 1000))?.[2];
  return left ? branchNamed(place, left) : currentBranch(place);
}

/** Maps each ref below these folders, such as "refs/improve", to its object. */
export async function listRefs(place: GitPlace, ...folders: string[]): Promise<Map<string, string>> {
  const lines = (await git(place, ['for-each-ref', '--format=%(refname) %(objectname)', ...folders])).split('\n');
  return new Map(lines.filter(Boolean).map((line) => line.split(' ') as [string, string]));
}

/** Deletes all of these refs, or none if one no longer points at the object given for it. */
export async function deleteRefs(place: GitPlace, refs: [ref: string, id: string][]): Promise<void> {
  const input = refs.map(([ref, id]) => `delete ${ref}\0${objectId(id)}\0`).join('');
  if (input) await git(place, ['update-ref', '-z', '--stdin'], { input });
}
