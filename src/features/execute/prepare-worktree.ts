import { existsSync } from 'node:fs';
import { writeAtomically } from '../../base/files.js';
import { worktreeOf } from '../../engine/worktree.js';
import { copyIncludedFiles } from '../../system/git/included.js';
import type { Worktree } from '../../system/git/worktree.js';
import { resetTo, restore, saveNotes, setHead, updateSubmodules } from '../../system/git/worktree.js';
import type { PlanContext, PlanSpec } from '../../work/run/spec.js';

/** Conflict markers in a manifest would fail setup, so a resolution gets them afterwards. */
export function treeForSetup({ existing, base }: PlanSpec): string {
  return existing && !existing.conflictedTree ? existing.tree : base;
}

/** The executor's worktree, as setup is to find it. */
export async function prepareWorktree(context: PlanContext, attempt: number): Promise<Worktree> {
  const { record, repository, spec } = context;
  const worktree = await worktreeOf(context);
  const { neverCaptured, leftovers } = worktree.notes;
  // An amendment starts from its checkpoint. What a failed one left there was pinned when this one was admitted.
  if (spec.existing && !existsSync(record.path('worktree-reset'))) {
    await restore(worktree, treeForSetup(spec), [...neverCaptured, ...Object.keys(leftovers)]);
    await setHead(worktree, spec.detachedAt ? { commit: spec.detachedAt } : { branch: record.branch });
    await updateSubmodules(repository, worktree);
    writeAtomically(record.path('worktree-reset'), '');
  }
  // What was missing may have been a file that the user has added since.
  if (attempt > 1) {
    const included = await copyIncludedFiles(repository, worktree.root);
    saveNotes(worktree, { neverCaptured: [...new Set([...neverCaptured, ...included])] });
  }
  return worktree;
}

/** The last step of preflight, for a resolution. */
export async function layConflicts(worktree: Worktree, { existing }: PlanSpec): Promise<void> {
  if (existing?.conflictedTree) await resetTo(worktree, existing.tree);
}
