import { resolve } from 'node:path';
import type { Env } from '../base/programs.js';
import type { AgentChoice } from '../model/agent-choice.js';
import { Home } from '../system/store/home.js';
import type { Caller } from './caller.js';

export { Refusal } from '../base/errors.js';
export type { PlanCheck } from '../features/check/check.js';
export type { Cleaning } from '../features/clean/clean.js';
export type { Area, SpaceOptions } from '../features/clean/space.js';
export type { Account } from '../features/report/account.js';
export type { ScheduleView } from '../features/schedule/view.js';
export { type BatchStatus, isBatch } from '../model/status/batch.js';
export { isSettled, type Status } from '../model/status/common.js';
export { type ConsultStatus, isConsult } from '../model/status/consult.js';
export { type IntegrationStatus, isIntegration } from '../model/status/integrate.js';
export { isLanding, isWatch, type Landed, type LandingStatus, type WatchStatus } from '../model/status/landing.js';
export { type NextStep, nextSteps } from '../model/status/next-steps.js';
export { isPlanning, type PlanningStatus } from '../model/status/planning.js';
export { type ConvergeStatus, isConverge, isRefine, type RefineStatus } from '../model/status/refine.js';
export {
  type Attention,
  type Candidate,
  type Finding,
  type GateResult,
  isRun,
  type Proof,
  type Round,
  type Ruling,
  type RunStatus,
  type Waiver,
} from '../model/status/run.js';
export type { Cause, Kind, Move, Outcome, Phase, Reason, SkipReason } from '../model/status/words.js';
export type { Usage } from '../model/usage.js';
export type { Verification } from '../work/combine/verify.js';
export type { CheckOptions } from './check.js';
export type { ContinueOptions } from './continue.js';
export type { Diagnosis } from './doctor.js';
export type { DryRun, ExecuteRequest } from './execute.js';
export type { FollowOptions } from './follow.js';
export type { AmendOptions, RecheckOptions, ReviewRequest } from './follow-up.js';
export type { Installation } from './installation.js';
export type { LandingPreview, LandRequest } from './land.js';
export type { JobLog } from './logs.js';
export type { Overview } from './overview.js';
export type { ScheduleEdit, ScheduleRequest } from './schedules.js';
export type { BatchView, View } from './status.js';
export type { MoveOptions } from './steer.js';

export interface ConnectOptions extends AgentChoice {
  /** The environment that runs get, and that names IMPROVE_HOME and any cluster. By default this process's. */
  env?: Env;
  /** What relative paths and "the current repository" mean. */
  cwd?: string;
  /** Hears of slow, one-time work, such as fetching Temporal. */
  onNews?: (news: string) => void;
}

export type Improve = ReturnType<typeof connect>;

/** Binds an operation to the caller's context, and loads its module on first use. */
type Lazy = <Args extends unknown[], Result>(
  load: () => Promise<(caller: Caller, ...args: Args) => Promise<Result>>,
) => (...args: Args) => Promise<Result>;

/** Improve as a library. Nothing is loaded, started or connected until an operation needs it. */
export function connect({ env = process.env, cwd = '.', onNews = () => {}, ...choice }: ConnectOptions = {}) {
  const caller: Caller = { home: new Home(env), env, cwd: resolve(cwd), choice, say: onNews };
  const lazy: Lazy =
    (load) =>
    async (...args) =>
      (await load())(caller, ...args);

  return {
    /** The folder of this installation's database, records and worktrees. */
    home: caller.home.root,

    check: lazy(async () => (await import('./check.js')).check),
    execute: lazy(async () => (await import('./execute.js')).execute),
    dryRun: lazy(async () => (await import('./execute.js')).dryRun),
    next: lazy(async () => (await import('./execute.js')).next),

    recheck: lazy(async () => (await import('./follow-up.js')).recheck),
    amend: lazy(async () => (await import('./follow-up.js')).amend),
    answer: lazy(async () => (await import('./answer.js')).answer),
    review: lazy(async () => (await import('./follow-up.js')).review),

    status: lazy(async () => (await import('./status.js')).status),
    list: lazy(async () => (await import('./status.js')).list),
    overview: lazy(async () => (await import('./overview.js')).overview),
    follow: lazy(async () => (await import('./follow.js')).follow),
    logs: lazy(async () => (await import('./logs.js')).logs),
    diff: lazy(async () => (await import('./worktrees.js')).diff),
    diffStream: lazy(async () => (await import('./worktrees.js')).diffStream),
    diffStat: lazy(async () => (await import('./worktrees.js')).diffStat),

    continue: lazy(async () => (await import('./continue.js')).continueRun),
    move: lazy(async () => (await import('./steer.js')).move),
    cancel: lazy(async () => (await import('./steer.js')).cancel),
    candidate: lazy(async () => (await import('./worktrees.js')).candidate),
    checkpoint: lazy(async () => (await import('./worktrees.js')).checkpoint),

    audit: lazy(async () => (await import('./planning/start.js')).audit),
    auditAndExecute: lazy(async () => (await import('./planning/start.js')).auditAndExecute),
    plan: lazy(async () => (await import('./planning/start.js')).plan),
    reviewPlan: lazy(async () => (await import('./planning/start.js')).reviewPlan),
    split: lazy(async () => (await import('./planning/start.js')).split),
    reconcile: lazy(async () => (await import('./planning/reconcile.js')).reconcile),

    refine: lazy(async () => (await import('./refine.js')).refine),
    converge: lazy(async () => (await import('./refine.js')).converge),
    refinedPlan: lazy(async () => (await import('./refine.js')).refinedPlan),
    consult: lazy(async () => (await import('./consult.js')).consult),

    report: lazy(async () => (await import('./report.js')).report),
    ui: lazy(async () => (await import('./ui.js')).ui),
    integrate: lazy(async () => (await import('./integrate.js')).integrate),
    land: lazy(async () => (await import('./land.js')).land),
    previewLanding: lazy(async () => (await import('./land.js')).previewLanding),
    verify: lazy(async () => (await import('./verify.js')).verify),
    clean: lazy(async () => (await import('./clean.js')).clean),
    space: lazy(async () => (await import('./clean.js')).space),

    addSchedule: lazy(async () => (await import('./schedules.js')).addSchedule),
    editSchedule: lazy(async () => (await import('./schedules.js')).editSchedule),
    schedules: lazy(async () => (await import('./schedule-list.js')).schedules),
    changeSchedule: lazy(async () => (await import('./schedules.js')).changeSchedule),

    init: lazy(async () => (await import('./init.js')).init),
    doctor: lazy(async () => (await import('./doctor.js')).doctor),
    up: lazy(async () => (await import('./installation.js')).up),
    serve: lazy(async () => (await import('./installation.js')).serve),
    down: lazy(async () => (await import('./installation.js')).down),

    /** Closes the connection to Temporal, if there is one. Runs go on. */
    async close(): Promise<void> {
      await (await caller.temporal?.catch(() => undefined))?.client.connection.close();
      caller.temporal = undefined;
    },
  };
}
