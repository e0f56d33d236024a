// What a run leaves in a repository, and whether anything uses that.

import { entryAt, isInside } from '../../base/files.js';
import type { Status } from '../../model/status/common.js';
import { branchesBeingRebased, type Checkout, listCheckouts, listRefs } from '../../system/git/branches.js';
import { type Repository, requireCommit } from '../../system/git/repository.js';
import { diskUsage } from '../../system/process/disk-usage.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { Changes } from '../../work/change/changes.js';
import type { BranchedStatus, Removability, Surroundings } from '../../work/change/removal.js';
import { judgeRemoval } from '../../work/change/removal.js';
import { Target } from '../../work/change/target.js';

export interface Leftover extends Omit<Removability, 'state'> {
  id: string;
  /** Merged and abandoned ones go; unmerged and uncommitted ones only by force; those in use never. */
  state: Removability['state'] | 'in_use';
  worktree: string | null;
  cache: string | null;
  /** What those two take on disk. */
  bytes: number;
  /** Its branch and pinned candidates, each with the object that it was judged at. */
  refs: [ref: string, id: string][];
}

/** A repository at one moment. */
export interface RepositoryState extends Surroundings {
  home: Home;
  cwd: string;
  checkouts: Checkout[];
}

export function hasBranch(status: Status): status is BranchedStatus {
  return 'branch' in status && 'worktree' in status && 'base' in status;
}

/** `into` are the refs that work counts as merged into. */
export async function readRepositoryState(
  changes: Changes,
  repository: Repository,
  cwd: string,
  into: string[],
): Promise<RepositoryState> {
  const [refs, checkouts] = await Promise.all([
    listRefs(repository, 'refs/improve', 'refs/heads/improve'),
    listCheckouts(repository),
  ]);
  const targets = new Map<string, Target>();
  for (const ref of into) {
    targets.set(ref.replace(/^refs\/\w+\//, ''), new Target(changes, repository, await requireCommit(repository, ref)));
  }
  const kept = changes.all.flatMap(({ standing, branch }) =>
    standing && refs.has(`refs/heads/${branch}`) ? standing : [],
  );
  for (const target of targets.values()) await target.preload(kept);
  return { home: changes.home, changes, repository, cwd, targets, refs, checkouts };
}

/** Null if the run has left nothing. */
export async function leftoverOf(current: RepositoryState, run: BranchedStatus): Promise<Leftover | null> {
  const record = new RunRecord(current.home, run.id);
  const cache = entryAt(record.cache()) ? record.cache() : null;
  // The last of several runs answers for the branch and the worktree that they share.
  if (record.successor())
    return cache
      ? {
          id: run.id,
          state: 'abandoned',
          why: 'a later run took over',
          commits: [],
          worktree: null,
          cache,
          refs: [],
          bytes: await diskUsage([cache]),
        }
      : null;

  const [branch, pins] = [branchRef(record), `refs/improve/${record.workName}/`];
  const refs = [...current.refs].filter(([ref]) => ref === branch || ref.startsWith(pins));
  // The status has passed through Temporal, so it does not get to name a folder to remove.
  const path = record.worktree(run.repository);
  const worktree = entryAt(path) || current.checkouts.some((checkout) => checkout.path === path) ? path : null;
  if (!refs.length && !worktree && !cache) return null;

  const user = whoUses(current, run, path);
  const judgement = user
    ? { state: 'in_use' as const, why: user, commits: [] }
    : await judgeRemoval(current, run, path);
  return {
    id: run.id,
    ...judgement,
    worktree,
    cache,
    refs,
    bytes: await diskUsage([path, record.cache()]),
  };
}

function whoUses(
  { home, repository, checkouts, cwd }: RepositoryState,
  run: BranchedStatus,
  path: string,
): string | null {
  if (run.phase !== 'finished') return run.phase === 'waiting' ? 'it is waiting' : 'it is still running';
  const parent = run.parent ? new RunRecord(home, run.parent).status() : null;
  if (parent && parent.phase !== 'finished') return `${parent.id} has not finished`;
  const branch = branchRef(new RunRecord(home, run.id));
  const elsewhere = checkouts.find((checkout) => checkout.branch === branch && checkout.path !== path);
  if (elsewhere) return `its branch is checked out in ${elsewhere.path}`;
  if (branchesBeingRebased(repository).includes(branch)) return 'its branch is being rebased';
  if (checkouts.some((checkout) => checkout.path === path && checkout.locked)) return 'its worktree is locked';
  return isInside(path, cwd) ? 'you are in its worktree' : null;
}

function branchRef({ branch }: RunRecord): string {
  return `refs/heads/${branch}`;
}
