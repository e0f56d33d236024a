import type { GitPlace } from '../../system/git/git.js';
import type { Step } from '../../system/git/merge.js';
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
  return replayOnBase(place, { from: earlier.base, to: earlier.commit }, later);
}

/**
 * If a later checkpoint was rebased over an earlier one that had landed, its base holds a part of its own change.
 * This is that base with the earlier one taken out again, back to `start`. Null if the base lacks it, or has edited it.
 */
export async function baseWithout(
  place: GitPlace,
  earlier: Checkpoint,
  start: string,
  later: Checkpoint,
): Promise<string | null> {
  if (earlier.base === later.base || (await asStartFor(place, earlier, later))) return null;
  return replayOnBase(place, { from: earlier.commit, to: start }, later);
}

/** Every commit from which a replay of this checkpoint brings nothing but reviewed work, its base first. */
export async function startingPoints(place: GitPlace, checkpoint: Checkpoint): Promise<string[]> {
  const starts: (string | null)[] = [checkpoint.base];
  for (const earlier of checkpointsBefore(checkpoint)) {
    starts.push(await asStartFor(place, earlier, checkpoint));
    if (earlier.base === checkpoint.base) continue;
    const sameBase = checkpointsBefore(earlier).filter(({ base }) => base === earlier.base);
    for (const start of [earlier.base, ...sameBase.map(({ commit }) => commit)]) {
      starts.push(await baseWithout(place, earlier, start, checkpoint));
    }
  }
  return starts.filter((start) => start !== null);
}

/** Null if that conflicts or changes nothing. */
async function replayOnBase(place: GitPlace, step: Step, { base }: Checkpoint): Promise<string | null> {
  // Git may have pruned the step.
  const replay = await replayChange(place, step, base, { attributes: false }).catch(() => null);
  if (!replay || replay.conflicts || replay.tree === (await treeOf(place, base))) return null;
  return throwawayCommit(place, replay.tree, base);
}
