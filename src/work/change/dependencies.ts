// What a plan must start from, and what a change must not land without.

import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import type { IndexRow } from '../../system/backlog/index-file.js';
import { isMentionedOnABranch } from '../../system/git/history.js';
import { TRAILERS } from '../run/trailers.js';
import type { Checkpoint } from './change.js';
import { checkpointsBefore } from './change.js';
import { isHeldBack } from './held-back.js';
import { isGone } from './removal.js';
import type { Target } from './target.js';

export const NOT_RUN = 'is neither DONE nor checkpointed';

export interface Dependencies {
  /** Commits that the plan's base must contain. */
  tips: string[];
  /** `why` completes "which …". */
  unmet: { id: string; why: string }[];
}

/** A dependency is met by its checkpoint, or by the user's own commit if it is merged there or marked DONE. */
export async function resolveDependencies(
  target: Target,
  backlog: Backlog,
  from: PlanFile,
  ids: string[],
): Promise<Dependencies> {
  const resolved: Dependencies = { tips: [], unmet: [] };
  for (const id of ids) {
    const { files, row } = backlog.neighbour(from, id);
    const [checkpoint] = files.flatMap((file) => target.changes.standingForFile(backlog, backlog.read(file)) ?? []);
    const start = await startFor(target, checkpoint, row);
    if ('tip' in start) resolved.tips.push(start.tip);
    else resolved.unmet.push({ id, why: start.why });
  }
  return resolved;
}

/** What to build on in order to have a plan's work: the target if it has that, or else the checkpoint. */
export async function startFor(
  target: Target,
  checkpoint: Checkpoint | undefined,
  row: IndexRow | undefined,
): Promise<{ tip: string } | { why: string }> {
  const isDone = row?.status === 'DONE';
  const withoutCheckpoint = isDone ? { tip: target.tip } : { why: NOT_RUN };
  if (!checkpoint) return withoutCheckpoint;

  const { state } = await target.presenceOf(checkpoint);
  if (state === 'landed') return { tip: target.tip };
  if (state === 'reverted') return { why: 'was reverted' };
  if (isHeldBack(checkpoint.change, row)) return { why: `the index marks "${row?.cell}"` };
  if (state === 'gone' || (await isGone(target, checkpoint))) return withoutCheckpoint;
  // DONE is then about another branch. Otherwise a person has done the work in their own way.
  const isElsewhere = () => isMentionedOnABranch(target.repository, `${TRAILERS.run}: ${checkpoint.run.id}`);
  return !isDone || (await isElsewhere()) ? { tip: checkpoint.commit } : withoutCheckpoint;
}

/** The other plans' work that a checkpoint was built on: what it was stacked on, and what its plan depends on. */
export async function dependenciesOf(target: Target, backlog: Backlog, checkpoint: Checkpoint): Promise<Checkpoint[]> {
  const { change, base } = checkpoint;
  const stacked = await target.stacks.below(change);
  const spec = change.specOf(change.first);
  const named = (spec.request.base ? [] : backlog.ordering(spec).dependsOn)
    .flatMap((id) => backlog.neighbour(spec, id).files)
    .flatMap((file) => target.changes.ofPlan(backlog.nameOf(file)))
    .flatMap(({ checkpoints }) => checkpoints.toReversed());

  const found = new Map<string, Checkpoint>(base === spec.base ? stacked.map((one) => [one.change.planKey, one]) : []);
  // A base that has moved, or that is the user's own, has only some of them.
  for (const other of [...stacked, ...named]) {
    if (!found.has(other.change.planKey) && (await target.at(base).has(other))) found.set(other.change.planKey, other);
  }
  found.delete(change.planKey);
  return [...found.values()];
}

/** Those of them that the target has in no version, each as its plan stands now. */
export async function missingDependencies(
  target: Target,
  backlog: Backlog,
  checkpoint: Checkpoint,
): Promise<Checkpoint[]> {
  const missing: Checkpoint[] = [];
  for (const needed of await dependenciesOf(target, backlog, checkpoint)) {
    const { planKey, checkpoints, standing = needed } = needed.change;
    const now = target.changes.standingFor(planKey) ?? standing;
    const versions = new Set([...checkpoints.slice(checkpoints.indexOf(needed)), now]);
    if (!(await Promise.all([...versions].map((version) => target.has(version)))).some(Boolean)) missing.push(now);
  }
  return missing;
}

/** An earlier checkpoint that this one's base has and the target lacks. Replaying this one would bring only the rest. */
export async function missingOwnPart(target: Target, checkpoint: Checkpoint): Promise<Checkpoint | undefined> {
  for (const earlier of checkpointsBefore(checkpoint).reverse()) {
    if (earlier.base === checkpoint.base || !(await target.at(checkpoint.base).has(earlier))) continue;
    const { state, from } = await target.presenceOf(checkpoint);
    const isBroughtBack = state === 'reverted' && from !== checkpoint.base;
    return isBroughtBack || (await target.has(earlier)) ? undefined : earlier;
  }
  return undefined;
}
