import { type Capture, capture, lastPinned, pin } from '../system/git/candidate.js';
import { findCommit } from '../system/git/repository.js';
import { ensureWorktree, openWorktree, saveNotes, type Worktree } from '../system/git/worktree.js';
import type { StepContext } from './context.js';

/** The executor's worktree. If it was deleted, it is rebuilt from the last candidate. */
export async function worktreeOf(context: StepContext): Promise<Worktree> {
  const { home, repository, record, spec } = context;
  const path = record.worktree(repository.root);
  const worktree =
    (await openWorktree(repository, path)) ??
    (await ensureWorktree(home, repository, {
      path,
      commit: (await findCommit(repository, `refs/heads/${record.branch}`)) ?? spec.base,
      branch: record.branch,
      tree: await lastPinned(repository, record.workName),
      include: true,
    }));
  if (spec.leftOut && !worktree.notes.leftOut) saveNotes(worktree, { leftOut: spec.leftOut });
  return worktree;
}

export async function captureCandidate(context: StepContext): Promise<Capture> {
  const candidate = await capture(await worktreeOf(context));
  await pin(context.repository, context.record.workName, candidate.tree);
  return candidate;
}
