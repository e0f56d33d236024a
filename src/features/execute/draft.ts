import { dirname, isAbsolute, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import type { Spec, StepContext } from '../../engine/context.js';
import type { Project } from '../../engine/project.js';
import { grantedRoot } from '../../engine/sandbox/request.js';
import { commandFor } from '../../model/moves.js';
import { type Grant, LANES, type Lane, type Model, type OwnerOptions } from '../../model/options.js';
import { NO_PLAN_FILE, type Waiver } from '../../model/status/run.js';
import type { RunCommand } from '../../model/status/words.js';
import { planIdOf } from '../../plan/ids.js';
import { isPlanIndex } from '../../plan/paths.js';
import { inScope } from '../../plan/scope.js';
import type { Gate } from '../../plan/types.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import { indexFileIn } from '../../system/backlog/index-file.js';
import { commandsOf } from './commands.js';
import type { Trial } from './trial.js';

/** The snapshot that a plan's run works from. Later edits to the plan or the settings change nothing in it. */
export interface PlanSpec extends Spec, PlanFile {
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
  warnings: string[];
  /** Set if the run starts from work that exists, and not from its base. */
  existing?: ExistingWork;
}

export interface ExistingWork {
  command: Exclude<RunCommand, 'execute'>;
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
  /** For an amendment: the files in which `tree` has git's conflict markers. */
  conflicts?: string[];
  /** For an amendment: what was said on the pull request. It is evidence, and not the owner's word. */
  feedback?: string;
  /** For an amendment: the executor's thread, and whether the plan has changed since it read it. */
  thread?: { id: string; hasOldPlan: boolean };
}

export type PlanContext = StepContext<PlanSpec>;

/** The choices that the workflow acts on. */
export interface Policy {
  hold: boolean;
  unattended: boolean;
  scrutinize: boolean;
  holdUnproven?: boolean;
}

/** Checks that a plan can be run as asked, and resolves what it will run. It changes nothing. */
export async function draftRun(project: Project, file: PlanFile, options: OwnerOptions): Promise<PlanSpec> {
  const { plan, path } = file;
  const name = path === NO_PLAN_FILE ? 'The task' : path;
  const { settings } = project.spec;
  const error = plan.problems.find(({ severity }) => severity === 'error');
  if (error) throw new Refusal('bad_plan', `${name}${error.line ? `:${error.line}` : ''}: ${error.message}`);

  await refuseIfDamaged(project, file);

  const laneName = options.lane ?? plan.lane ?? 'standard';
  const lane = laneOf(laneName);
  if (!lane)
    throw new Refusal('bad_plan', `${name} names the lane "${laneName}". Use ${LANES.join(', ')}, or pass --lane.`);

  const { gates, setup, noSetup } = await commandsOf(plan, settings, project.files, options.setup);
  if (options.unattended && !gates.length) {
    const fix = 'Add a done criterion such as "`npm test` exits 0", or "gates" to improve.json';
    throw new Refusal('no_gates', `${name} has no gate, so --unattended cannot check its work. ${fix}.`);
  }
  if (noSetup) throw new Refusal('no_setup', `${name}: ${noSetup}`);
  for (const grant of options.grants ?? []) grantedRoot(project.repository.root, grant);

  const dirty = project.uncommitted.filter((changed) => inScope(plan, changed) && changed !== path);
  const warnings = [
    ...plan.problems.map(({ line, message }) => `${line ? `Line ${line}: ` : ''}${message}`),
    ...(gates.length || path !== NO_PLAN_FILE
      ? []
      : ['No gate will run. To have tests run, set "gates" in improve.json.']),
    ...(dirty.length ? [`The run starts from a commit, without your uncommitted edits to ${listOf(dirty)}.`] : []),
    ...project.filters.map(
      (name) => `The git filter "${name}" is not run, since it could run an agent's code unsandboxed.`,
    ),
  ];
  return {
    ...project.spec,
    ...file,
    origin: project.spec.base,
    launcher: plan.environment.launcher,
    executor: settings.lanes[lane],
    setup,
    setupFlag: options.setup,
    gates,
    grants: options.grants ?? [],
    policy: {
      hold: !!options.hold,
      unattended: !!options.unattended,
      scrutinize: options.scrutinize ?? settings.scrutinize,
      holdUnproven: settings.proof === 'require',
    },
    leftOut: bookkeepingOf(project, file),
    indexCell: project.backlog.rowOf(path)?.cell ?? null,
    warnings: warnings.slice(0, 20).map((warning) => safeText(project.repository, warning, 500)),
  };
}

/** A run that cannot be read may have paid for this very plan. */
async function refuseIfDamaged({ damaged, repository }: Project, { hash }: PlanFile): Promise<void> {
  for (const record of await damaged()) {
    const spec = record.specIfWhole<PlanSpec>();
    if (spec?.hash !== hash || spec.repository.root !== repository.root) continue;
    const fix = `To rebuild it, run: ${commandFor('status', record.id)}\nIf that fails, restore it, or remove its folder.`;
    throw new Refusal('damaged_record', `${record.path('status.json')}, of a run of this plan, is damaged. ${fix}`);
  }
}

/** The plan and its index are written in the user's checkout, where git would refuse to merge an edit of either. */
function bookkeepingOf({ backlog }: Project, { path, plan }: PlanFile): string[] {
  if (path === NO_PLAN_FILE || isAbsolute(path)) return [];
  const index = planIdOf(path) ? indexFileIn(join(backlog.root, dirname(path))) : null;
  const indexPath = index ? backlog.nameOf(index) : join(dirname(path), 'README.md');
  // Beside a plan that lies elsewhere, a README is an ordinary file.
  const isIndex = isPlanIndex(indexPath) || !!backlog.rowOf(path);
  const files = [path, ...(isIndex && !isAbsolute(indexPath) ? [indexPath] : [])];
  const isTheWork = plan.scope.in.length > 0 && plan.scope.in.every((entry) => files.includes(entry));
  return isTheWork ? [] : files;
}

export function commandOf({ existing }: PlanSpec): RunCommand {
  return existing?.command ?? 'execute';
}

export function hasExecutor(spec: PlanSpec): boolean {
  return ['execute', 'amend'].includes(commandOf(spec));
}

/** The lane that a run was given, as far as its models tell. */
export function laneUsedBy({ plan, settings, executor }: PlanSpec): Lane {
  const planned = laneOf(plan.lane ?? '') ?? 'standard';
  return [planned, ...LANES].find((lane) => isDeepStrictEqual(settings.lanes[lane], executor)) ?? planned;
}

export function laneOf(name: string): Lane | undefined {
  return LANES.find((lane) => lane === name);
}

/** The criteria that code does not check, as a status holds them. */
export function deferredOf({ plan, repository }: PlanSpec, env: Env): string[] {
  return plan.deferred.slice(0, 50).map(({ text }) => safeText({ env, repository }, text, 400));
}
