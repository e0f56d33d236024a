// What the records say of a repository's plans. Every command asks here, so that all of them agree.

import { once } from '../../base/once.js';
import { traitsOf } from '../../model/commands.js';
import type { Status } from '../../model/status/common.js';
import { hasReached } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import { isRun } from '../../model/status/run.js';
import { isTaskList } from '../../plan/formats/names.js';
import { readHash } from '../../plan/identity.js';
import { partNumberOf } from '../../plan/part-path.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import type { Home } from '../../system/store/home.js';
import { listStatuses, RunRecord } from '../../system/store/records.js';
import type { Checkpoint } from './change.js';
import { Change, hasCheckpoint, planKeyOf } from './change.js';

export class Changes {
  /** Newest first. A review of a person's branch is none. */
  readonly runs: RunStatus[];
  readonly all: Change[] = [];
  private readonly byRun = new Map<string, Change>();
  private readonly byPlan = new Map<string, RunStatus[]>();
  private readonly byCommit = new Map<string, Checkpoint>();

  /** `statuses` are newest first. */
  constructor(
    readonly home: Home,
    statuses: Status[],
  ) {
    this.runs = statuses.filter(isRun).filter((run) => traitsOf(run).commits);
    const ids = new Set(this.runs.map(({ id }) => id));
    const successors = new Map(this.runs.map((run) => [run.follows, run]));
    for (const first of this.runs.filter(({ follows }) => !follows || !ids.has(follows))) {
      const runs: Change['runs'] = [first];
      for (let next = successors.get(first.id); next; next = successors.get(next.id)) runs.push(next);
      const change = new Change(home, runs);
      this.all.push(change);
      for (const { id } of runs) this.byRun.set(id, change);
      for (const checkpoint of change.checkpoints) this.byCommit.set(checkpoint.commit, checkpoint);
    }
    for (const run of this.runs) this.byPlan.set(planKeyOf(run), [...this.runsOfPlan(planKeyOf(run)), run]);
  }

  static in(home: Home, repository: string): Changes {
    return new Changes(
      home,
      listStatuses(home).filter((status) => status.repository === repository),
    );
  }

  of(runId: string): Change {
    return this.byRun.get(runId) ?? Change.of(this.home, { id: runId });
  }

  checkpointAt(commit: string): Checkpoint | undefined {
    return this.byCommit.get(commit);
  }

  /** Newest first. */
  runsOfPlan(key: string): RunStatus[] {
    return this.byPlan.get(key) ?? [];
  }

  /** Every attempt at a plan, the latest first. */
  ofPlan(key: string): Change[] {
    return [...new Set(this.runsOfPlan(key).map(({ id }) => this.of(id)))];
  }

  /** The newest run of a plan that is under way or was paid for. */
  lastAttempt(key: string): RunStatus | undefined {
    return this.runsOfPlan(key).find(counts);
  }

  /**
   * The run that makes running this text again a second payment for the same work.
   * A person who names a plan and asks for no scrutiny has overruled the plan critic.
   */
  runOfText(hash: string, { overrulesScrutiny = false, onlyIfOpen = false } = {}): RunStatus | undefined {
    const isPassedOver = (run: RunStatus): boolean =>
      run.phase === 'finished' && (onlyIfOpen || (overrulesScrutiny && !hasExecutorWork(run)));
    return this.runs.filter(this.sameWorkAs(hash)).find((run) => counts(run) && !isPassedOver(run));
  }

  /** A plan's newest checkpoint, unless another text of the plan has been run since. */
  standingFor(key: string): Checkpoint | undefined {
    const passed = this.runsOfPlan(key).find(hasCheckpoint);
    return passed && this.lastAttempt(key)?.plan.hash === passed.plan.hash ? this.of(passed.id).standing : undefined;
  }

  /**
   * The checkpoint of the plan as its file reads now. An edit since, such as a ticked box, leaves it so while the index
   * says that the plan is implemented. Otherwise the edit has made it new work.
   */
  standingForFile(backlog: Backlog, { path, hash, plan }: PlanFile): Checkpoint | undefined {
    // Of a plan that ran in parts, only the last part's checkpoint has all the work.
    const hasAll = (run: RunStatus): boolean =>
      !plan.parts?.length || (partNumberOf(run.plan.path) ?? plan.parts.length) === plan.parts.length;
    const ofThisText = this.runs.filter(this.sameWorkAs(hash)).find((run) => hasCheckpoint(run) && hasAll(run));
    if (ofThisText) return this.of(ofThisText.id).standing;
    const isImplemented = ['IMPLEMENTED', 'DONE'].includes(String(backlog.rowOf(path)?.status));
    return isImplemented ? this.standingFor(path) : undefined;
  }

  /** The finished runs that nothing has replaced: of each plan the last, and a checkpoint that it leaves standing. */
  currentRuns(): RunStatus[] {
    return [...this.byPlan].flatMap(([key, runs]) => {
      // A cancelled run leaves its plan as it was, unless it took over work that has no checkpoint.
      const last = runs.find(({ outcome, follows }) => outcome !== 'CANCELLED' || follows);
      const isWithdrawn = last?.outcome === 'CANCELLED' && last.earlierCheckpoint;
      const current = new Set([isWithdrawn ? undefined : last, this.standingFor(key)?.run]);
      return [...current].flatMap((run) => (run?.phase === 'finished' ? run : []));
    });
  }

  /** Running a plan whole or in parts counts as running it, and its documents as a checkpoint left them are still that plan. */
  private sameWorkAs(hash: string): (run: RunStatus) => boolean {
    const asked = readHash(hash);
    const versions = new Set([asked.whole]);
    for (const version of versions) for (const { from, to } of this.ownEdits()) if (to === version) versions.add(from);
    return ({ plan }) => {
      if (!partNumberOf(plan.path)) return versions.has(plan.hash);
      const ran = readHash(plan.hash);
      if (asked.part && ran.part !== asked.part) return false;
      return versions.has(ran.whole) || ran.upToItsEnd === asked.upToItsEnd;
    };
  }

  private readonly ownEdits = once(() =>
    this.runs
      .filter((run) => hasCheckpoint(run) && isTaskList(run.plan.path))
      .map(({ id, plan }) => ({ from: readHash(plan.hash).whole, to: new RunRecord(this.home, id).planAsLeft() })),
  );
}

/**
 * Whether a run is under way, or has ended after its work was paid for. One that was cancelled leaves its plan as new,
 * and one that builds on a checkpoint leaves that standing until it has its own.
 */
function counts(run: RunStatus): boolean {
  if (run.outcome === 'CANCELLED' || (run.earlierCheckpoint && !run.checkpoint)) return false;
  return run.phase !== 'finished' || hasExecutorWork(run) || hasReached(run, 'scrutinizing');
}

function hasExecutorWork(run: RunStatus): boolean {
  return run.follows !== null || hasReached(run, 'executing');
}
