import { isDiskFull, messageOf } from '../../base/errors.js';
import { writeAtomically } from '../../base/files.js';
import { redactFor, safeText } from '../../base/safe-text.js';
import { list } from '../../base/text/markdown.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import { worktreeOf } from '../../engine/worktree.js';
import { traitsOf } from '../../model/commands.js';
import { commandFor } from '../../model/moves.js';
import { type Assurance, assurancesOf } from '../../model/status/assurance.js';
import type { RoundName } from '../../model/status/run.js';
import { capture } from '../../system/git/candidate.js';
import { alignIndex, commitTree, readCommit, signOff } from '../../system/git/commit.js';
import { changedPaths } from '../../system/git/diff.js';
import { setHead } from '../../system/git/worktree.js';
import { lastRound } from '../../work/run/evidence.js';
import { shownBy } from '../../work/run/shown.js';
import type { PlanContext } from '../../work/run/spec.js';
import {
  agentsTrailer,
  proofTrailer,
  splitTrailers,
  TRAILERS,
  verdictsTrailer,
  waiverTrailers,
} from '../../work/run/trailers.js';
import { whyUnapproved } from '../../work/run/verdicts.js';

const MAX_LISTED = 10;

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
  const isOurs = tip?.tree === tree && tip.parents.join() === parent && tip.message.includes(runTrailer(context));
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
  const commit = isOurs
    ? tip.id
    : await commitTree(repository, { branch, parent, expected, tree, message: await messageFor(context, message) });
  if (spec.detachedAt) await setHead(worktree, { branch });
  await alignIndex(worktree, commit);
  return commit;
}

async function messageFor(context: PlanContext, message: string | null): Promise<string> {
  const { record, spec } = context;
  const round = lastRound(record) as RoundName;
  const shown = shownBy(context, round);
  const { proof } = shown;
  // Each waiver has a trailer.
  const assurances = assurancesOf({ ...shown, attention: shown.attention.filter(({ kind }) => kind !== 'waived') });
  const own = splitTrailers(redactFor(context, message ?? ''));
  const signed = spec.settings.signOff ? [await signOff(context.repository)] : [];
  const agents = agentsTrailer(record.cast());
  const trailers = [
    ...new Set([...own.trailers, ...signed]),
    `${TRAILERS.plan}: ${oneLine(spec.path, 1000)}`,
    `${TRAILERS.hash}: ${spec.hash}`,
    runTrailer(context),
    `${TRAILERS.verdicts}: ${verdictsTrailer(record, spec)}`,
    ...(proof ? [`${TRAILERS.proof}: ${proofTrailer(proof)}`] : []),
    ...(agents ? [`${TRAILERS.agents}: ${agents}`] : []),
    ...waiverTrailers(spec),
  ];
  const title = oneLine(safeText(context, spec.plan.title), 120);
  const { parent = spec.base, requests = [] } = spec.existing ?? {};
  const subject = own.text || (parent === spec.base ? title : `Amend "${title}"`);
  const request = traitsOf(spec).takesRequest ? [`Asked for: ${oneLine(String(requests.at(-1)), 500)}`] : [];
  return `${[subject, ...request, ...assurances.map(paragraphOf), trailers.join('\n')].join('\n\n')}\n`;
}

function paragraphOf({ label, items }: Assurance): string {
  const room = label === 'Attention' ? items.length : MAX_LISTED;
  const more = items.length > room ? [`and ${items.length - room} more`] : [];
  return `${label}:\n${list([...items.slice(0, room).map((item) => oneLine(item, 400)), ...more])}`;
}

function runTrailer({ record }: PlanContext): string {
  return `${TRAILERS.run}: ${oneLine(record.id, 1000)}`;
}
