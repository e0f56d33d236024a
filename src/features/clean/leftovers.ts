// What a run leaves in a repository, and whether removing that would lose anything.

import { entryAt, isInside } from '../../base/files.js';
import type { Status } from '../../model/status/common.js';
import { branchesBeingRebased, type Checkout, listCheckouts, listRefs } from '../../system/git/branches.js';
import { capture } from '../../system/git/candidate.js';
import { holdsChanges } from '../../system/git/contained.js';
import { findCommit, type Repository, treeOf } from '../../system/git/repository.js';
import { openWorktree } from '../../system/git/worktree.js';
import { diskUsage } from '../../system/process/disk-usage.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import { hasLanded } from '../../work/change/landed.js';

/** The status of a run or an integration: work that has a branch and a worktree. */
export interface BranchedStatus extends Status {
  base: string;
  checkpoint?: string | null;
  earlierCheckpoint?: string | null;
}

export interface Leftover {
  id: string;
  /** Merged and abandoned ones go; unmerged and uncommitted ones only by force; those in use never. */
  state: 'merged' | 'abandoned' | 'unmerged' | 'uncommitted' | 'in_use';
  why: string;
  /** The commits that hold its work. */
  commits: string[];
  worktree: string | null;
  cache: string | null;
  /** What those two take on disk. */
  bytes: number;
  /** Its branch and pinned candidates, each with the object that it was judged at. */
  refs: [ref: string, id: string][];
}

/** A repository at one moment. */
export interface RepositoryState {
  home: Home;
  repository: Repository;
  cwd: string;
  /** The refs that work counts as merged into. */
  targets: string[];
  refs: Map<string, string>;
  checkouts: Checkout[];
}

type Judgement = Pick<Leftover, 'state' | 'why'> & { commits?: string[] };

export function hasBranch(status: Status): status is BranchedStatus {
  return 'branch' in status && 'worktree' in status && 'base' in status;
}

export async function readRepositoryState(
  known: Omit<RepositoryState, 'refs' | 'checkouts'>,
): Promise<RepositoryState> {
  const [refs, checkouts] = await Promise.all([
    listRefs(known.repository, 'refs/improve', 'refs/heads/improve'),
    listCheckouts(known.repository),
  ]);
  return { ...known, refs, checkouts };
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
  const judgement: Judgement = user ? { state: 'in_use', why: user } : await judgeWork(current, run, path);
  return {
    id: run.id,
    commits: [],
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

async function judgeWork(current: RepositoryState, run: BranchedStatus, path: string): Promise<Judgement> {
  const { repository, refs, targets } = current;
  const record = new RunRecord(current.home, run.id);
  const checkpoint = run.checkpoint ?? run.earlierCheckpoint;
  const worktree = await openWorktree(repository, path);
  const now = worktree && (await capture(worktree).catch(() => null));
  if (!now && entryAt(path)) return { state: 'uncommitted', why: 'git cannot tell what its worktree holds' };
  if (now && (now.uncaptured.length || now.tree !== (await treeOf(repository, now.head)))) {
    return { state: 'uncommitted', why: 'its worktree has uncommitted changes' };
  }

  const tip = refs.get(branchRef(record)) ?? (checkpoint && (await findCommit(repository, checkpoint)));
  const commits = [...new Set([tip, now?.head])].flatMap((commit) => (commit && commit !== run.base ? [commit] : []));
  if (!commits.length) {
    const pinned = refs.get(`refs/improve/${record.workName}/latest`);
    return pinned && pinned !== (await treeOf(repository, run.base).catch(() => null))
      ? { state: 'uncommitted', why: 'its last candidate is on no branch' }
      : { state: 'abandoned', why: 'it holds no work' };
  }
  for (const target of targets) {
    const head = String(await findCommit(repository, target));
    // What a person has made of the branch may go only if the target has all of it.
    const landed = await Promise.all(
      commits.map((commit) => (commit === checkpoint ? hasLanded : holdsChanges)(repository, commit, head)),
    );
    if (landed.every(Boolean)) return { state: 'merged', commits, why: `merged into ${shortName(target)}` };
  }
  return {
    state: 'unmerged',
    commits,
    why: `not merged into ${targets.map(shortName).join(' or ') || 'a branch of yours'}`,
  };
}

function branchRef({ branch }: RunRecord): string {
  return `refs/heads/${branch}`;
}

function shortName(ref: string): string {
  return ref.replace(/^refs\/\w+\//, '');
}
