import * as z from 'zod';
import { Refusal } from '../base/errors.js';
import { realPathOrNull } from '../base/files.js';
import { validate } from '../base/validate.js';
import type { Spec } from '../engine/context.js';
import { type Cleaning, carryOut, mergeTargets, planCleaning } from '../features/clean/clean.js';
import { hasBranch, readRepositoryState } from '../features/clean/leftovers.js';
import { type Area, freeSpace, type SpaceOptions } from '../features/clean/space.js';
import { isBatch } from '../model/status/batch.js';
import { openRepository } from '../system/git/repository.js';
import { RunRecord } from '../system/store/records.js';
import { Changes } from '../work/change/changes.js';
import type { BranchedStatus } from '../work/change/removal.js';
import type { Caller } from './caller.js';
import { currentStatuses } from './records.js';
import { localStatus } from './status.js';

const cleanRequest = z.strictObject({
  /** Runs, batches or integrations. None means all of the current repository. */
  ids: z.array(z.string().min(1)).default([]),
  /** The branch that work must be merged into. */
  into: z.string().min(1).optional(),
  /** Remove unmerged and uncommitted work too. */
  force: z.boolean().default(false),
  dryRun: z.boolean().default(false),
});

export type CleanRequest = z.input<typeof cleanRequest>;

/** Removes the worktrees, branches, refs and caches that finished runs of this repository no longer need. */
export async function clean(caller: Caller, request: CleanRequest = {}): Promise<Cleaning> {
  const { ids, into, force, dryRun } = validate(cleanRequest, request, 'clean');
  const { home, env } = caller;
  const cwd = realPathOrNull(caller.cwd) ?? caller.cwd;
  const repository = await openRepository(cwd, env);
  const isOurs = (status: BranchedStatus): boolean => {
    const spec = new RunRecord(home, status.id).specIfWhole<Spec>();
    return spec ? spec.repository.commonDir === repository.commonDir : status.repository === repository.root;
  };
  const ours = (await currentStatuses(caller)).filter(hasBranch).filter(isOurs).reverse();
  const changes = new Changes(home, ours.toReversed());
  const named = new Set((await Promise.all(ids.map((id) => runsNamedBy(caller, id, ours, changes)))).flat());

  const current = await readRepositoryState(changes, repository, cwd, await mergeTargets(repository, into));
  const plan = await planCleaning(current, ids.length ? ours.filter(({ id }) => named.has(id)) : ours, force);
  return dryRun ? plan : carryOut(current, plan);
}

const flag = z.boolean().default(false);
const spaceRequest = z.strictObject({ caches: flag, logs: flag, records: flag, dryRun: flag });

/** Measures the home's caches, logs, records and demos, and removes what is past its limit. */
export async function space({ home }: Caller, request: Partial<SpaceOptions> = {}): Promise<Area[]> {
  return freeSpace(home, validate(spaceRequest, request, 'clean'));
}

async function runsNamedBy(
  caller: Caller,
  prefix: string,
  ours: BranchedStatus[],
  changes: Changes,
): Promise<string[]> {
  const status = await localStatus(caller, prefix, ({ phase, followedBy }) => phase === 'finished' && !followedBy);
  const named = isBatch(status) ? status.entries.filter(({ own }) => own).map(({ run }) => run) : [status.id];
  const ids = named.flatMap((id) =>
    changes.runs.some((run) => run.id === id) ? changes.of(id).runs.map((run) => run.id) : id,
  );
  if (!isBatch(status) && !hasBranch(status)) return [];
  if (!ids.length || ours.some(({ id }) => ids.includes(id))) return ids;
  throw new Refusal('other_repository', `${status.id} belongs to ${status.repository}. Run this there.`);
}
