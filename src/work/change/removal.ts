// Which worktrees and refs may go: those whose removal loses nothing.

import { entryAt } from '../../base/files.js';
import { listOf } from '../../base/text/plain.js';
import type { Status } from '../../model/status/common.js';
import { isRun } from '../../model/status/run.js';
import { listRefs } from '../../system/git/branches.js';
import type { Capture } from '../../system/git/candidate.js';
import { capture } from '../../system/git/candidate.js';
import type { Repository } from '../../system/git/repository.js';
import { findCommit, treeOf } from '../../system/git/repository.js';
import type { Worktree } from '../../system/git/worktree.js';
import { openWorktree } from '../../system/git/worktree.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checkpoint } from './change.js';
import type { Changes } from './changes.js';
import { hiddenWorkIn } from './hand-work.js';
import { ownersIgnoredFiles } from './ignored-files.js';
import type { Target } from './target.js';

/** The status of a run or an integration: work that has a branch and a worktree. */
export interface BranchedStatus extends Status {
  base: string;
}

export interface Removability {
  state: 'merged' | 'abandoned' | 'unmerged' | 'uncommitted';
  why: string;
  /** The commits that hold its work. */
  commits: string[];
  /** The commit that brought its checkpoint to the target. */
  landedAs?: string;
}

export interface Surroundings {
  changes: Changes;
  repository: Repository;
  /** What work counts as merged into, by name. */
  targets: Map<string, Target>;
  /** Improve's branches and pins. */
  refs: Map<string, string>;
}

/** For the last run of a change, or an integration. */
export async function judgeRemoval(around: Surroundings, work: BranchedStatus, path: string): Promise<Removability> {
  const { changes, repository, refs, targets } = around;
  const record = new RunRecord(changes.home, work.id);
  const change = isRun(work) ? changes.of(work.id) : null;
  const uncommitted = (why: string): Removability => ({ state: 'uncommitted', why, commits: [] });

  const worktree = await openWorktree(repository, path);
  const found = worktree && (await capture(worktree).catch(() => null));
  if (!found && entryAt(path)) return uncommitted('git cannot tell what its worktree holds');
  const unsaved = worktree && found && (await describeUnsaved(worktree, found, record, change?.runs ?? [work]));
  if (unsaved) return uncommitted(`its worktree has ${unsaved}`);

  // The branch may have left the checkpoint, and a pin may be all that holds it.
  const standing = change?.standing;
  const checkpoint = standing && (await findCommit(repository, standing.commit));
  const tips = new Set([checkpoint, refs.get(`refs/heads/${record.branch}`), found?.head]);
  const commits = [...tips].flatMap((commit) => (commit && commit !== work.base ? commit : []));
  if (!commits.length) {
    const pinned = refs.get(`refs/improve/${record.workName}/latest`);
    return pinned && pinned !== (await treeOf(repository, work.base).catch(() => null))
      ? uncommitted('its last candidate is on no branch')
      : { state: 'abandoned', why: 'it holds no work', commits };
  }

  for (const [name, target] of targets) {
    const has = (commit: string) =>
      commit === standing?.commit ? target.has(standing) : target.hasCommit(commit, standing);
    if (!(await Promise.all(commits.map(has))).every(Boolean)) continue;
    return {
      state: 'merged',
      why: `merged into ${name}`,
      commits,
      landedAs: standing && (await target.landedAs(standing)),
    };
  }
  return { state: 'unmerged', why: await whyUnmerged(targets, standing), commits };
}

/** Whether approved work is nowhere any more: on no branch or tag, and not merged. */
export async function isGone(target: Target, checkpoint: Checkpoint): Promise<boolean> {
  const { repository } = target;
  const { change, commit } = checkpoint;
  if (change.recordOf(change.latest).cleanedAs() === 'merged') return false;
  if (await findCommit(repository, `refs/heads/${change.branch}`)) return false;
  if (await target.has(checkpoint)) return false;
  if (!(await findCommit(repository, commit))) return true;
  const holders = await listRefs(
    repository,
    `--contains=${commit}`,
    '--count=1',
    'refs/heads',
    'refs/remotes',
    'refs/tags',
  );
  return holders.size === 0;
}

async function describeUnsaved(
  worktree: Worktree,
  found: Capture,
  record: RunRecord,
  runs: Status[],
): Promise<string | null> {
  if (found.uncaptured.length || found.tree !== (await treeOf(worktree, found.head))) return 'uncommitted changes';
  const [{ leftOut, others }, ignored] = await Promise.all([
    hiddenWorkIn(worktree, record),
    ownersIgnoredFiles(worktree, runs),
  ]);
  if (leftOut.length || others.length) return `uncommitted changes to ${listOf([...leftOut, ...others], 3)}`;
  return ignored.length ? `ignored files that no run has written: ${listOf(ignored, 3)}` : null;
}

async function whyUnmerged(targets: Surroundings['targets'], standing: Checkpoint | undefined): Promise<string> {
  for (const [name, target] of targets) {
    if (standing && (await target.presenceOf(standing)).state === 'reverted') return `reverted on ${name}`;
  }
  return `not merged into ${[...targets.keys()].join(' or ') || 'a branch of yours'}`;
}
