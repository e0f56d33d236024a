import { isDiskFull, messageOf } from '../../base/errors.js';
import { writeAtomically } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import { worktreeOf } from '../../engine/worktree.js';
import { commandFor } from '../../model/moves.js';
import { capture } from '../../system/git/candidate.js';
import { alignIndex, commitTree, readCommit } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import { setHead } from '../../system/git/worktree.js';
import type { PlanContext } from '../../work/run/spec.js';
import { runTrailer } from '../../work/run/trailers.js';
import { whyUnapproved } from '../../work/run/verdicts.js';
import { commitMessage } from './commit-message.js';
import { notePlanAsLeft } from './own-plan.js';

/** Commits the tree if the run's files prove that it was approved. Repeating it finds the first commit. */
export async function checkpoint(
  context: PlanContext,
  tree: string,
  message: string | null,
): Promise<{ commit: string } | { failure: string }> {
  try {
    return { commit: await commitApproved(context, tree, message) };
  } catch (error) {
    if (context.signal?.aborted || isDiskFull(error)) throw error;
    writeAtomically(context.record.path('checkpoint-failed'), '');
    return { failure: safeText(context, messageOf(error)) };
  }
}

async function commitApproved(context: PlanContext, tree: string, message: string | null): Promise<string> {
  const { repository, record, spec } = context;
  const branch = record.branch;
  const { parent = spec.base, tip: expected = spec.base } = spec.existing ?? {};
  const orRecheck = `To have it checked and reviewed as it is, run: ${commandFor('recheck', record.id)}`;
  const [doubt, worktree] = await Promise.all([whyUnapproved(record, tree), worktreeOf(context)]);
  if (doubt) throw new Error(doubt);

  const [tip, now] = await Promise.all([readCommit(repository, `refs/heads/${branch}`), capture(worktree)]);
  const isOurs = tip?.tree === tree && tip.parents.join() === parent && tip.message.includes(runTrailer(record));
  if (!isOurs && tip?.id !== expected) {
    throw new Error(
      `The branch ${branch} has moved. To undo that, run in the worktree: git reset --soft ${expected}\n${orRecheck}`,
    );
  }
  if (!isOurs && spec.detachedAt && now.head !== spec.detachedAt) {
    throw new Error(
      `The worktree's HEAD has moved. To undo that, run there: git reset --soft ${spec.detachedAt}\n${orRecheck}`,
    );
  }
  if (!isOurs && now.tree !== tree) {
    const changed = listOf(await changedPaths(repository, tree, now.tree));
    throw new Error(
      `The worktree changed after its review (${changed}). Undo that: only the reviewed tree is committed. ${orRecheck}`,
    );
  }
  await notePlanAsLeft(context, tree);
  const commit = isOurs
    ? tip.id
    : await commitTree(repository, { branch, parent, expected, tree, message: await commitMessage(context, message) });
  if (spec.detachedAt) await setHead(worktree, { branch });
  await alignIndex(worktree, commit);
  return commit;
}
