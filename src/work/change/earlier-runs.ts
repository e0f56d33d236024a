// What the records say of a plan. Every command asks here, so that all of them agree. Runs are newest first.

import { traitsOf } from '../../model/commands.js';
import { hasReached } from '../../model/status/common.js';
import { isRun, type RunStatus } from '../../model/status/run.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import type { Home } from '../../system/store/home.js';
import { listStatuses } from '../../system/store/records.js';

/** The runs of a repository's plans, newest first. A review of a person's branch is none. */
export function runsOf(home: Home, repository: string): RunStatus[] {
  return listStatuses(home)
    .filter(isRun)
    .filter((run) => run.repository === repository && traitsOf(run).commits);
}

/**
 * Whether a run is under way, or has ended after its work was paid for. One that was cancelled leaves its plan as new,
 * and one that builds on a checkpoint leaves that standing until it has its own.
 */
export function counts(run: RunStatus): boolean {
  if (run.outcome === 'CANCELLED' || (run.earlierCheckpoint && !run.checkpoint)) return false;
  return run.phase !== 'finished' || hasExecutorWork(run) || hasReached(run, 'scrutinizing');
}

function hasExecutorWork(run: RunStatus): boolean {
  return run.follows !== null || hasReached(run, 'executing');
}

/**
 * The run that makes running this text again a second payment for the same work.
 * A person who names a plan and asks for no scrutiny has overruled the plan critic.
 */
export function runOfText(runs: RunStatus[], hash: string, { overrulesScrutiny = false } = {}): RunStatus | undefined {
  const isOverruled = (run: RunStatus): boolean =>
    overrulesScrutiny && run.phase === 'finished' && !hasExecutorWork(run);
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
  const approved = runs.filter(hasCheckpoint);
  const ofThisText = approved.find(({ plan }) => plan.hash === hash);
  // A run that followed it has its branch, also if the plan read otherwise at the time.
  if (ofThisText) return approved.find(({ branch }) => branch === ofThisText.branch);
  const last = runs.find((run) => run.plan.path === path && counts(run));
  const isImplemented = ['IMPLEMENTED', 'DONE'].includes(String(backlog.rowOf(path)?.status));
  return last && hasCheckpoint(last) && isImplemented ? last : undefined;
}

export function hasCheckpoint(run: RunStatus): run is Checkpointed {
  return run.checkpoint !== null;
}
