import { isDiskFull, messageOf } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import { worktreeOf } from '../../engine/worktree.js';
import { capture } from '../../system/git/candidate.js';
import { alignIndex, commitTree, readCommit } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import type { PlanContext } from './draft.js';
import { whyUnapproved } from './evidence.js';
import { TRAILERS, verdictsTrailer } from './trailers.js';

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
    return { failure: safeText(context, messageOf(error)) };
  }
}

async function commitApproved(context: PlanContext, tree: string, message: string | null): Promise<string> {
  const { repository, record, spec } = context;
  const branch = record.branch;
  const [doubt, worktree] = await Promise.all([whyUnapproved(record, tree), worktreeOf(context)]);
  if (doubt) throw new Error(doubt);

  const [tip, now] = await Promise.all([readCommit(repository, `refs/heads/${branch}`), capture(worktree)]);
  const isOurs = tip?.tree === tree && tip.parents.join() === spec.base && tip.message.includes(runTrailer(context));
  if (!isOurs && tip?.id !== spec.base) {
    throw new Error(`The branch ${branch} has moved. To go on, run in the worktree: git reset --soft ${spec.base}`);
  }
  if (!isOurs && now.tree !== tree) {
    const changed = listOf(await changedPaths(repository, tree, now.tree));
    throw new Error(
      `The worktree changed after its review (${changed}). Undo that: only the reviewed tree is committed.`,
    );
  }
  const commit = isOurs
    ? tip.id
    : await commitTree(repository, { branch, parent: spec.base, tree, message: messageFor(context, message) });
  await alignIndex(worktree, commit);
  return commit;
}

function messageFor(context: PlanContext, message: string | null): string {
  const { plan, path, hash } = context.spec;
  return [
    message?.trim() || oneLine(safeText(context, plan.title), 120),
    '',
    `${TRAILERS.plan}: ${oneLine(path, 1000)}`,
    `${TRAILERS.hash}: ${hash}`,
    runTrailer(context),
    `${TRAILERS.verdicts}: ${verdictsTrailer(context.spec)}`,
    '',
  ].join('\n');
}

function runTrailer({ record }: PlanContext): string {
  return `${TRAILERS.run}: ${oneLine(record.id, 1000)}`;
}
