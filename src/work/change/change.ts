// People think in changes, and Improve stores runs. A change is one line of runs that follow one another, and so share
// a branch, a worktree and a pull request. It is read from their records, and has no file of its own.

import { Refusal } from '../../base/errors.js';
import type { RunStatus } from '../../model/status/run.js';
import { NO_PLAN_FILE } from '../../model/status/run.js';
import type { Usage } from '../../model/usage.js';
import { sumUsage } from '../../model/usage.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../run/spec.js';

export type Checkpointed = RunStatus & { checkpoint: string };

export interface Checkpoint {
  change: Change;
  run: Checkpointed;
  commit: string;
  /** The commit that it starts from. The reviewers saw the whole difference between the two. */
  base: string;
}

export class Change {
  /** Oldest first. */
  readonly checkpoints: Checkpoint[];

  constructor(
    readonly home: Home,
    /** Oldest first. */
    readonly runs: [RunStatus, ...RunStatus[]],
  ) {
    this.checkpoints = runs
      .filter(hasCheckpoint)
      .map((run) => ({ change: this, run, commit: run.checkpoint, base: run.base }));
  }

  /** From the records as they are now, so `run` only names it. */
  static of(home: Home, run: Pick<RunStatus, 'id'>): Change {
    const statusOf = (id: string | null | undefined) => (id ? new RunRecord(home, id).status<RunStatus>() : null);
    const named = statusOf(run.id);
    if (!named) throw new Refusal('no_such_run', `This installation has no record of ${run.id}.`);
    const runs: Change['runs'] = [named];
    for (let earlier = statusOf(named.follows); earlier; earlier = statusOf(earlier.follows)) runs.unshift(earlier);
    for (let next = new RunRecord(home, run.id).successor(); next; next = next.successor()) {
      runs.push(next.status() as RunStatus);
    }
    return new Change(home, runs);
  }

  get first(): RunStatus {
    return this.runs[0];
  }

  /** The run that has the branch and the worktree now. */
  get latest(): RunStatus {
    return this.runs.at(-1) as RunStatus;
  }

  /** The last checkpoint. A later run that has none, since it failed or is held, leaves it standing. */
  get standing(): Checkpoint | undefined {
    return this.checkpoints.at(-1);
  }

  /** The run that speaks for the change: that of its standing checkpoint, or else the latest. */
  get current(): RunStatus {
    return this.standing?.run ?? this.latest;
  }

  get branch(): string {
    return this.recordOf(this.first).branch;
  }

  get planKey(): string {
    return planKeyOf(this.latest);
  }

  /** What all its runs have cost. */
  get usage(): Usage {
    return sumUsage(this.runs.map(({ usage }) => usage));
  }

  /** Newest first. */
  get records(): RunRecord[] {
    return this.runs.map((run) => this.recordOf(run)).reverse();
  }

  recordOf({ id }: Pick<RunStatus, 'id'>): RunRecord {
    return new RunRecord(this.home, id);
  }

  specOf(run: RunStatus): PlanSpec {
    return this.recordOf(run).spec<PlanSpec>();
  }

  checkpointOf(runId: string): Checkpoint {
    const checkpoint = this.checkpoints.find(({ run }) => run.id === runId);
    if (!checkpoint) throw new Error(`${runId} has no checkpoint.`);
    return checkpoint;
  }
}

/** Runs with one key are attempts at one plan. A task has no file, and is known by its text. */
export function planKeyOf({ plan }: RunStatus): string {
  return plan.path === NO_PLAN_FILE ? plan.hash : plan.path;
}

/** Those that came before this one in its change, oldest first. */
export function checkpointsBefore(checkpoint: Checkpoint): Checkpoint[] {
  const { checkpoints } = checkpoint.change;
  return checkpoints.slice(0, checkpoints.indexOf(checkpoint));
}

export function hasCheckpoint(run: RunStatus): run is Checkpointed {
  return run.checkpoint !== null;
}
