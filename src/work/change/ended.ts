// What the finished runs of a repository still ask of their owner.

import { Refusal } from '../../base/errors.js';
import { once } from '../../base/once.js';
import type { LandingStatus } from '../../model/status/landing.js';
import type { RunStatus } from '../../model/status/run.js';
import type { IndexRow } from '../../system/backlog/index-file.js';
import { listRefs } from '../../system/git/branches.js';
import type { Repository } from '../../system/git/repository.js';
import { findCommit } from '../../system/git/repository.js';
import { hasCheckpoint } from './change.js';
import type { Changes } from './changes.js';
import { isHeldBack } from './held-back.js';
import { Target } from './target.js';

/** Of runs whose branch has been cleaned away, git is asked about this many. */
const MAX_CLEANED = 10;

export type EndedGroup = 'needsYou' | 'readyToLand' | 'landed' | 'reverted';

/** By run. One that has no group asks nothing of its owner any more. */
export async function groupEnded(
  repository: Repository,
  changes: Changes,
  landings: LandingStatus[],
): Promise<Map<string, EndedGroup>> {
  const [head, branches] = await Promise.all([
    findCommit(repository, 'HEAD'),
    listRefs(repository, 'refs/heads/improve'),
  ]);
  const isKept = ({ branch }: RunStatus): boolean => branches.has(`refs/heads/${branch}`);
  const runs = changes.currentRuns();
  const rowOf = rowsIn(repository);
  const groups = new Map<string, EndedGroup>();
  const target = head ? new Target(changes, repository, head) : null;
  for (const run of runs.filter(
    (one) => !one.checkpoint && one.outcome !== 'DONE' && one.reason !== 'rejected' && isKept(one),
  )) {
    const status = (await rowOf(run.plan.path))?.status;
    if (status === 'DONE' || status === 'REJECTED' || wasLandedWithout(changes, run, landings)) continue;
    if (!(await target?.hasWorkOf(run, branches.get(`refs/heads/${run.branch}`)))) groups.set(run.id, 'needsYou');
  }
  if (!target) return groups;

  const approved = runs.filter(hasCheckpoint);
  const asked = [...approved.filter(isKept), ...approved.filter((run) => !isKept(run)).slice(0, MAX_CLEANED)];
  const checkpoints = asked.map(({ id }) => changes.of(id).checkpointOf(id));
  await target.preload(checkpoints);
  for (const checkpoint of checkpoints) {
    const { change, run } = checkpoint;
    const { state } = await target.presenceOf(checkpoint);
    if (state === 'landed') groups.set(run.id, 'landed');
    else if (isKept(run) && !isHeldBack(change, await rowOf(run.plan.path))) {
      groups.set(run.id, state === 'reverted' ? 'reverted' : 'readyToLand');
    }
  }
  return groups;
}

/** Whoever lands a checkpoint after its amendment has failed has been told so, and has chosen. */
function wasLandedWithout(changes: Changes, failed: RunStatus, landings: LandingStatus[]): boolean {
  const standing = changes.of(failed.id).standing?.run.id;
  return landings.some(
    ({ startedAt, plans }) => startedAt >= failed.updatedAt && plans.some(({ run }) => run === standing),
  );
}

/** Gives a plan's row in its index. Loaded late, since reading Markdown costs more than all else here. */
function rowsIn({ root }: Repository): (path: string) => Promise<IndexRow | undefined> {
  const open = once(async () => new (await import('../../system/backlog/folder.js')).Backlog(root, null));
  return async (path) => {
    try {
      return (await open()).rowOf(path);
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  };
}
