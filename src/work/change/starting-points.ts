import type { GitPlace } from '../../system/git/git.js';
import { replayChange, throwawayCommit } from '../../system/git/merge.js';
import { treeOf } from '../../system/git/repository.js';
import type { Checkpoint } from './change.js';
import { checkpointsBefore } from './change.js';

/**
 * An earlier checkpoint as a commit from which to replay a later one of its change. If the base has moved between them,
 * that is the earlier one's work on the later one's base. Null if that base has it already, or conflicts with it.
 */
export async function asStartFor(place: GitPlace, earlier: Checkpoint, later: Checkpoint): Promise<string | null> {
  if (earlier.base === later.base) return earlier.commit;
  const step = { from: earlier.base, to: earlier.commit };
  // Git may have pruned it.
  const replay = await replayChange(place, step, later.base, { attributes: false }).catch(() => null);
  if (!replay || replay.conflicts || replay.tree === (await treeOf(place, later.base))) return null;
  return throwawayCommit(place, replay.tree, later.base);
}

/** Every commit from which a replay of this checkpoint brings nothing but reviewed work, its base first. */
export async function startingPoints(place: GitPlace, checkpoint: Checkpoint): Promise<string[]> {
  const earlier = await Promise.all(checkpointsBefore(checkpoint).map((one) => asStartFor(place, one, checkpoint)));
  return [checkpoint.base, ...earlier.flatMap((start) => start ?? [])];
}
