// What a run has left in its repository, as a person may have changed it since.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { shellWord } from '../../base/text/plain.js';
import type { RunStatus } from '../../model/status/run.js';
import { listCheckouts } from '../../system/git/branches.js';
import { type Capture, capture, lastPinned } from '../../system/git/candidate.js';
import { findCommit, type Repository, treeOf } from '../../system/git/repository.js';
import { openWorktree } from '../../system/git/worktree.js';
import type { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../../work/run/spec.js';

const UNFINISHED = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

export interface Work extends Capture {
  /** Where the branch is. After a resolution that failed, that is not the worktree's HEAD. */
  tip: string;
}

/** The worktree's state, or if that is gone what would rebuild it. Null if the branch is gone too. It changes nothing. */
export async function workLeftBy(record: RunRecord, run: RunStatus, repository: Repository): Promise<Work | null> {
  const [path, ref] = [record.worktree(repository.root), `refs/heads/${record.branch}`];
  const [worktree, tip, checkouts] = await Promise.all([
    openWorktree(repository, path),
    findCommit(repository, ref),
    listCheckouts(repository),
  ]);
  const inWorktree = `git -C ${shellWord(path)}`;
  const [, operation] =
    Object.entries(UNFINISHED).find(([file]) => worktree && existsSync(join(worktree.gitDir, file))) ?? [];
  if (operation) {
    const fix = `Finish it, or run: ${inWorktree} ${operation} --abort`;
    throw new Refusal('refused', `A ${operation} is under way in the worktree of ${run.id}. ${fix}`);
  }
  const holder = checkouts.find(({ branch }) => branch === ref)?.path;
  if (holder && holder !== path) {
    const fix = 'Improve would move the branch under it, so switch that checkout to another branch first.';
    throw new Refusal('refused', `${record.branch} is checked out in ${holder}. ${fix}`);
  }
  const { base, existing, detachedAt } = record.spec<PlanSpec>();
  const detached = run.checkpoint ? undefined : detachedAt;
  const isLeftDetached = detached && checkouts.some((one) => one.path === path && !one.branch);
  if (worktree && !holder && !isLeftDetached) {
    const fix = `To put the branch where the worktree is, run: ${inWorktree} switch -C ${record.branch}`;
    throw new Refusal('refused', `The worktree of ${run.id} is not on its branch. ${fix}`);
  }
  if (worktree) {
    const found = await capture(worktree);
    return { ...found, tip: tip ?? found.head };
  }
  if (!tip) return null;

  const hasMoved = tip !== (existing?.tip ?? base);
  const pinned = hasMoved ? null : await lastPinned(repository, record.workName);
  return { head: (pinned && detached) || tip, tip, tree: pinned ?? (await treeOf(repository, tip)), uncaptured: [] };
}
