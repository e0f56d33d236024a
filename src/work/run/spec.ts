import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import type { Spec, StepContext } from '../../engine/context.js';
import { traitsOf } from '../../model/commands.js';
import type { Grant, Model } from '../../model/options.js';
import type { Policy } from '../../model/policy.js';
import type { Waiver } from '../../model/status/run.js';
import type { RunCommand } from '../../model/status/words.js';
import type { Gate } from '../../plan/types.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import type { Trial } from './trial.js';

/** The snapshot that a plan's run works from. Only the trial and the owner's moves change it. */
export interface PlanSpec extends Spec, PlanFile {
  command: RunCommand;
  /** The commit that the user was on. It differs from `base` if the run builds on other plans' checkpoints. */
  origin: string;
  executor: Model;
  setup: string[];
  gates: Gate[];
  /** Once it is set, `gates` has lost those that proved unworkable, and the plan's `deferred` has gained them. */
  trial?: Trial;
  grants: Grant[];
  policy: Policy;
  /** The plan's status cell before the run, to put back if it is cancelled. */
  indexCell: string | null;
  /** The plan's list of tasks, if the executor's ticks in it become part of the change. */
  tickedList?: string;
  warnings: string[];
  /** Set if the run starts from work that exists, and not from its base. */
  existing?: ExistingWork;
}

export interface ExistingWork {
  follows: string | null;
  tree: string;
  /** The commit that its checkpoint will stand on: the base, or an earlier checkpoint. */
  parent: string;
  /** Where the branch was. The checkpoint replaces that. */
  tip: string;
  /** What the owner has asked for beyond the plan, oldest first. An amendment's own request is the last. */
  requests: string[];
  /** The waived gates are not among the spec's. */
  waivers: Waiver[];
  /** Paths beyond the scope that an earlier advisor pass accepted. */
  acceptedPaths: string[];
  /** For a recheck: what was last held against the work. */
  objections?: string;
  /** For a recheck: those of the objections whose scripts failed. */
  scripts?: FailedScript[];
  /** For a resolution, and a recheck of one: the files that conflicted, and the tree that has their markers. */
  conflicts?: string[];
  conflictedTree?: string;
  /** For an answer: why the executor had stopped. */
  question?: string;
  /** For an amendment: what was said on the pull request. It is evidence, and not the owner's word. */
  feedback?: string;
  /** For an amendment: the executor's thread, and whether the plan has changed since it read it. */
  thread?: { id: string; hasOldPlan: boolean };
}

export interface FailedScript {
  /** Of its finding. */
  id: string;
  problem: string;
  script: string;
}

export type PlanContext = StepContext<PlanSpec>;

/** The criteria that code does not check, as a status holds them. */
export function deferredOf({ plan, repository }: PlanSpec, env: Env): string[] {
  return plan.deferred.slice(0, 50).map(({ text }) => safeText({ env, repository }, text, 400));
}

export function waiversOf({ existing }: PlanSpec): Waiver[] {
  return existing?.waivers ?? [];
}

/** Whether its executor only carries the change over to another base. */
export function isResolution(spec: PlanSpec): boolean {
  return traitsOf(spec).hasExecutor && !!spec.existing?.conflicts;
}

/** The gates that its plan has written, without the configured ones. */
export function ownGatesOf({ gates }: PlanSpec): Gate[] {
  return gates.filter(({ line }) => line !== null);
}
