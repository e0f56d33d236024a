import { type Capture, capture, lastPinned, pin } from '../system/git/candidate.js';
import { findCommit } from '../system/git/repository.js';
import { ensureWorktree, openWorktree, saveNotes, setHead, type Worktree } from '../system/git/worktree.js';
import type { StepContext } from './context.js';

/** The executor's worktree. If it was deleted, it is rebuilt from the last candidate. */
export async function worktreeOf(context: StepContext): Promise<Worktree> {
  const { repository, record, spec } = context;
  const worktree =
    (await openWorktree(repository, record.worktree(repository.root))) ?? (await createWorktree(context));
  if (spec.leftOut && !worktree.notes.leftOut) saveNotes(worktree, { leftOut: spec.leftOut });
  return worktree;
}

export async function captureCandidate(context: StepContext): Promise<Capture> {
  const candidate = await capture(await worktreeOf(context));
  await pin(context.repository, context.record.workName, candidate.tree);
  return candidate;
}

async function createWorktree({ home, repository, record, spec }: StepContext): Promise<Worktree> {
  const worktree = await ensureWorktree(home, repository, {
    path: record.worktree(repository.root),
    commit: (await findCommit(repository, `refs/heads/${record.branch}`)) ?? spec.base,
    branch: record.branch,
    tree: await lastPinned(repository, record.workName),
    include: true,
  });
  if (spec.detachedAt) await setHead(worktree, { commit: spec.detachedAt });
  return worktree;
}
