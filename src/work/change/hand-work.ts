// What a person has done in a change's worktree or on its branch. It is never lost, and never passed over.

import { listOf } from '../../base/text/plain.js';
import { traitsOf } from '../../model/commands.js';
import { capture, lastPinned } from '../../system/git/candidate.js';
import { changedPaths } from '../../system/git/diff.js';
import type { HiddenEdits } from '../../system/git/hidden-edits.js';
import { hiddenEdits } from '../../system/git/hidden-edits.js';
import type { Repository } from '../../system/git/repository.js';
import { existingObjects, findCommit } from '../../system/git/repository.js';
import type { Worktree } from '../../system/git/worktree.js';
import { openWorktree } from '../../system/git/worktree.js';
import type { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../run/spec.js';
import type { Checkpoint } from './change.js';

export interface HandWork {
  /** Where the branch or the worktree's HEAD is, if Improve did not put it there. */
  commits: string[];
  edited: string[];
  /** Nested repositories and edited submodules, which no commit can hold. */
  nested: string[];
}

const NONE: HandWork = { commits: [], edited: [], nested: [] };

/** For a change that has a checkpoint. What a failed or held amendment has left is its executor's. */
export async function handWorkOn(repository: Repository, { change, run, commit }: Checkpoint): Promise<HandWork> {
  const { latest } = change;
  const isExecutors = latest !== change.current && traitsOf(latest).hasExecutor;
  if (isExecutors && !['waiting', 'finished'].includes(latest.phase)) return NONE;

  const record = change.recordOf(latest);
  const path = record.worktree(repository.root);
  const [worktree, tip] = await Promise.all([
    openWorktree(repository, path),
    findCommit(repository, `refs/heads/${change.branch}`),
  ]);
  const found = worktree && (await capture(worktree));
  const own = [change.standing?.commit, commit, isExecutors && latest.base];
  const commits = [...new Set([tip, found?.head])].flatMap((one) => (one && !own.includes(one) ? one : []));
  if (!found) return { ...NONE, commits };

  const left = isExecutors ? await lastPinned(repository, record.workName) : run.candidate?.tree;
  const uncommitted = found.tree === left ? [] : await changedPaths(repository, found.head, found.tree);
  const edited =
    isExecutors && left && uncommitted.length ? await changedPaths(repository, left, found.tree) : uncommitted;
  return { commits, edited, nested: found.uncaptured };
}

/** Completes "Its worktree has …". Null if there is nothing that `recheck` would take up. */
export function describeHandWork({ commits, edited }: HandWork): string | null {
  if (commits.length) return 'commits that are not its checkpoint';
  return edited.length ? `edits to ${listOf(edited)}` : null;
}

/** What no `recheck` would take up, and a reset or a removal would destroy. */
export function hiddenWorkIn(worktree: Worktree, record: RunRecord): Promise<HiddenEdits> {
  return hiddenEdits(worktree, async () => {
    const { base, existing } = record.specIfWhole<PlanSpec>() ?? {};
    const trees = [await findCommit(worktree, 'HEAD'), base, existing?.tree].flatMap((tree) => tree ?? []);
    return [...(await existingObjects(worktree, trees))];
  });
}
