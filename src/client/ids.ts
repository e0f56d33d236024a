// Which run a person means by what they typed.

import { Refusal } from '../base/errors.js';
import { listOf } from '../base/text/plain.js';
import { isBatch } from '../model/status/batch.js';
import type { Status } from '../model/status/common.js';
import type { PlanName, RunStatus } from '../model/status/run.js';
import { isRun } from '../model/status/run.js';
import { sameId } from '../plan/ids.js';
import { partNumberOf } from '../plan/part-path.js';
import { findRepository } from '../system/git/repository.js';
import { RunRecord, readRecords, withSuccessor } from '../system/store/records.js';
import type { Caller } from './caller.js';
import { currentStatus, currentStatuses } from './records.js';

/** Whether a command could act on this run. Commands that only look have no such rule. */
export type CanTake = (status: Status & { followedBy: string | null }) => boolean;

/** A whole id works from anywhere. A prefix is tried in the current repository first, and none fits every run there. */
export async function findLocal(
  caller: Caller,
  id: string | undefined,
  canTake?: CanTake,
): Promise<Status | undefined> {
  if (id === '') return undefined;
  const exact = id && (await currentStatus(caller, id));
  if (exact) return exact;
  const all = await currentStatuses(caller);
  const root = await currentRepository(caller, all);
  const ofParts = id && !canTake && batchOfParts(id, all, root);
  if (ofParts) return ofParts;
  const matches = runsMeantBy(id ?? '', all, root);
  const damaged = id && !matches.length && readRecords(caller.home).damaged.find((record) => record.id.startsWith(id));
  if (damaged) return (await currentStatus(caller, damaged.id)) ?? undefined;
  if (id && matches.length < 2) return matches[0];

  const here = matches.filter(({ repository }) => repository === root);
  if (!here.length) return id ? onlyOne(matches, id) : undefined;
  if (!canTake || here.length === 1) return here[0];
  const able = here.filter((status) => canTake(withSuccessor(new RunRecord(caller.home, status.id), status)));
  // If none can, the newest says why not.
  return able.length ? onlyOne(able, id) : here[0];
}

/**
 * As a prefix, 1 would miss plan 001, and 001 would also mean plan 001a. So a plan's number or name comes first.
 * A night's batch is named for its schedule.
 */
function runsMeantBy(typed: string, all: Status[], root: string | null): Status[] {
  const isOfPlan = (status: Status): boolean =>
    isRun(status) && status.repository === root && sameId(status.plan.id, typed);
  const ofPlan = all.filter(isOfPlan);
  return ofPlan.length
    ? ofPlan
    : all.filter(({ id, kind }) => id.startsWith(typed) || (typed === 'batch' && kind === typed));
}

/** The newest run of the plan with this name, if that is a run of one of its parts. */
export function newestPart(name: string, all: Status[], root: string | null): RunStatus | undefined {
  const newest = all.filter(isRun).find((run) => run.repository === root && isOfWhole(name, run.plan));
  return newest && partNumberOf(newest.plan.path) ? newest : undefined;
}

function batchOfParts(name: string, all: Status[], root: string | null): Status | undefined {
  if (!newestPart(name, all, root)) return undefined;
  return all.find(
    (status) =>
      isBatch(status) && status.repository === root && status.entries.some(({ plan }) => isOfWhole(name, plan)),
  );
}

function isOfWhole(name: string, { id, path }: PlanName): boolean {
  return sameId(partNumberOf(path) ? id.replace(/\.\d+$/, '') : id, name);
}

/** The checkout that the caller is in. From a run's worktree, that is the run's repository. */
export async function currentRepository({ cwd, env }: Caller, all: Status[]): Promise<string | null> {
  const root = (await findRepository(cwd, env))?.root ?? null;
  return all.find((status) => isRun(status) && status.worktree === root)?.repository ?? root;
}

export function onlyOne<T extends { id: string }>(matches: T[], typed?: string): T | undefined {
  if (matches.length < 2) return matches[0];
  const ids = listOf(
    matches.map(({ id }) => id),
    5,
  );
  throw new Refusal('ambiguous_id', typed ? `${typed} could be ${ids}. Type more of the id.` : `Name one of ${ids}.`);
}
