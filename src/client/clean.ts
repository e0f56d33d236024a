import { z } from 'zod';
import { Refusal } from '../base/errors.js';
import { realPathOrNull } from '../base/files.js';
import { validate } from '../base/validate.js';
import type { Spec } from '../engine/context.js';
import { type Cleaning, carryOut, mergeTargets, planCleaning } from '../features/clean/clean.js';
import { isOwner, type Owner, surveyGround } from '../features/clean/leftovers.js';
import { isBatch } from '../model/status/batch.js';
import { openRepository } from '../system/git/repository.js';
import { listStatuses, RunRecord } from '../system/store/records.js';
import type { Context } from './caller.js';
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
export async function clean(context: Context, request: CleanRequest = {}): Promise<Cleaning> {
  const { ids, into, force, dryRun } = validate(cleanRequest, request, 'clean');
  const { home, env } = context;
  const cwd = realPathOrNull(context.cwd) ?? context.cwd;
  const repository = await openRepository(cwd, env);
  const ours = listStatuses(home)
    .filter(isOwner)
    .filter(({ id }) => new RunRecord(home, id).spec<Spec>().repository.commonDir === repository.commonDir)
    .reverse();
  const named = new Set((await Promise.all(ids.map((id) => runsNamedBy(context, id, ours)))).flat());

  const ground = await surveyGround({ home, repository, cwd, targets: await mergeTargets(repository, into) });
  const plan = await planCleaning(ground, ids.length ? ours.filter(({ id }) => named.has(id)) : ours, force);
  return dryRun ? plan : carryOut(ground, plan);
}

async function runsNamedBy(context: Context, prefix: string, ours: Owner[]): Promise<string[]> {
  const status = await localStatus(context, prefix);
  const ids = isBatch(status) ? status.entries.filter(({ own }) => own).map(({ run }) => run) : [status.id];
  if (!isBatch(status) && !isOwner(status)) return [];
  if (!ids.length || ours.some(({ id }) => ids.includes(id))) return ids;
  throw new Refusal('other_repository', `${status.id} belongs to ${status.repository}. Run this there.`);
}
