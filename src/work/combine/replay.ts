import type { StepContext } from '../../engine/context.js';
import type { GateResult } from '../../model/status/run.js';
import type { Commit } from '../../system/git/commit.js';
import { readCommit, writeCommit } from '../../system/git/commit.js';
import { commitsBetween } from '../../system/git/history.js';
import type { Merge } from '../../system/git/merge.js';
import { replayChange, throwawayCommit } from '../../system/git/merge.js';
import type { Repository } from '../../system/git/repository.js';
import { AMENDMENT_SUBJECT, splitTrailers, TRAILERS } from '../run/trailers.js';
import type { Member } from './members.js';
import { noteReplayed, readReplayed } from './replayed.js';

/** One commit on `tip` with the member's own change, to run gates on. It is the checkpoint itself if that stands there. */
export async function tryOn(
  repository: Repository,
  tip: string,
  { base, checkpoint, isEmpty }: Member,
): Promise<Merge<{ commit: string }>> {
  if (isEmpty) return { commit: tip };
  if (tip === base && (await commitsBetween(repository, base, checkpoint)).length === 1) return { commit: checkpoint };
  const { tree, conflicts } = await replayChange(repository, { from: base, to: checkpoint }, tip);
  return conflicts ? { conflicts } : { commit: await throwawayCommit(repository, tree, tip) };
}

/** The commit that takes a trial's place, once its gates have passed. Asking again gives the same. */
export async function commitFor(
  { repository, record }: StepContext,
  { run, base, checkpoint, isEmpty }: Member,
  { parent, trial, gates }: { parent: string; trial: string; gates: GateResult[] },
): Promise<string> {
  if (isEmpty) return parent;
  // The line that was tried may have had its base only as a stand-in for `parent`.
  if (trial === checkpoint && parent === base) return checkpoint;
  const { tree } = (await readCommit(repository, trial)) as Commit;
  const known = readReplayed(record, run, parent);
  const [first = checkpoint] = await commitsBetween(repository, base, checkpoint);
  const messageOf = async (id: string): Promise<string> => String((await readCommit(repository, id))?.message);
  const { text, trailers } = splitTrailers(await messageOf(checkpoint));
  // Such a subject would not say what the plan does.
  const [subject = ''] = (text.startsWith(AMENDMENT_SUBJECT) ? await messageOf(first) : text).split('\n');
  const message = [
    text.replace(/.*/, () => subject),
    `Replayed from the checkpoint ${checkpoint.slice(0, 12)}. It was gated again, and not reviewed again.`,
    [...trailers, `${TRAILERS.landing}: ${record.id}`].join('\n'),
  ].join('\n\n');
  const commit = known?.tree === tree ? known.commit : await writeCommit(repository, tree, [parent], `${message}\n`);
  noteReplayed(record, run, parent, {
    from: base,
    commit,
    tree,
    gates: gates.map((gate) => ({ ...gate, output: '' })),
  });
  return commit;
}
