// What the records say of a plan. Every command asks here, so that all of them agree. Runs are newest first.

import { hasReached } from '../../model/status/common.js';
import { isRun, type RunStatus } from '../../model/status/run.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import type { Home } from '../../system/store/home.js';
import { listStatuses } from '../../system/store/records.js';

/** A repository's runs, newest first. */
export function runsOf(home: Home, repository: string): RunStatus[] {
  return listStatuses(home)
    .filter(isRun)
    .filter((run) => run.repository === repository);
}

/** Whether a run is under way, or has ended after it paid for a turn. One that was cancelled leaves its plan as new. */
export function counts(run: RunStatus): boolean {
  const hasPaid = hasReached(run, 'scrutinizing') || hasReached(run, 'executing');
  return run.outcome !== 'CANCELLED' && (run.phase !== 'finished' || hasPaid);
}

/**
 * The run that makes running this text again a second payment for the same work.
 * A person who names a plan and asks for no scrutiny has overruled the plan critic.
 */
export function runOfText(runs: RunStatus[], hash: string, { overrulesScrutiny = false } = {}): RunStatus | undefined {
  const isOverruled = (run: RunStatus): boolean =>
    overrulesScrutiny && run.phase === 'finished' && !hasReached(run, 'executing');
  return runs.find((run) => run.plan.hash === hash && counts(run) && !isOverruled(run));
}

export type Checkpointed = RunStatus & { checkpoint: string };

/**
 * The run whose checkpoint is this plan's work. An edit since, such as a ticked box, leaves it so while the index
 * says that the plan is implemented and no other text of it has run. Otherwise the edit has made it new work.
 */
export function checkpointedRun(
  runs: RunStatus[],
  backlog: Backlog,
  { path, hash }: PlanFile,
): Checkpointed | undefined {
  const ofThisText = runs.filter(hasCheckpoint).find(({ plan }) => plan.hash === hash);
  if (ofThisText) return ofThisText;
  const last = runs.find((run) => run.plan.path === path && counts(run));
  const isImplemented = ['IMPLEMENTED', 'DONE'].includes(String(backlog.rowOf(path)?.status));
  return last && hasCheckpoint(last) && isImplemented ? last : undefined;
}

export function hasCheckpoint(run: RunStatus): run is Checkpointed {
  return run.checkpoint !== null;
}
