import { basename, resolve } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../base/errors.js';
import { newId } from '../base/ids.js';
import { validate } from '../base/validate.js';
import { openProject, type Project } from '../engine/project.js';
import { admitBatch, DEFAULT_JOBS } from '../features/batch/admit.js';
import { waves } from '../features/batch/scheduler.js';
import { surveyBatch } from '../features/batch/survey.js';
import { admitRun } from '../features/execute/admit.js';
import { ownerOptions } from '../model/options.js';
import { isRun, type PlanName } from '../model/status/run.js';
import { usesCluster } from '../system/server/target.js';
import { newRunId } from '../work/run/create.js';
import { draftRun } from '../work/run/draft.js';
import { planFromTask } from '../work/run/task.js';
import type { Caller } from './caller.js';
import { launch } from './launch.js';
import { localRun, type View } from './status.js';

const executeRequest = ownerOptions.extend({
  /** Paths, numbers or names. One is a run; several, or none for every TODO plan, are a batch. */
  plans: z.array(z.string().min(1)).default([]),
  /** A plain task, in place of a plan. */
  task: z.string().trim().min(1, 'expected what to do').optional(),
  repository: z.string().default('.'),
  /** On a cluster, let any worker that serves the repository take it. */
  anywhere: z.boolean().optional(),
});

export type ExecuteRequest = z.input<typeof executeRequest>;

export interface DryRun {
  /** The plans that would start together, in order. */
  waves: PlanName[][];
  skipped: { plan: PlanName; reason: string }[];
  warnings: string[];
}

/** Starts a plan or a batch and returns its status at once. A plan that has a run already gives that run. */
export async function execute(caller: Caller, request: ExecuteRequest = {}): Promise<View> {
  const { plans, task, repository, anywhere, ...options } = validate(executeRequest, request, 'execute');
  if (task && (plans.length || anywhere))
    throw new Refusal(
      'usage',
      '--task takes the place of a plan, and runs on this machine. Leave out the plans and --anywhere.',
    );
  if (
    !task &&
    usesCluster(caller.home, caller.env) &&
    (anywhere || (await (await import('./temporal.js')).isRemoteClient(caller)))
  ) {
    return (await import('./anywhere.js')).executeAnywhere(caller, { repository, plans }, options);
  }

  const project = await openProject(caller, resolve(caller.cwd, repository), options.base);
  const files = locate(caller, project, plans);
  const named = task ? planFromTask(task) : files.length === 1 && project.backlog.read(String(files[0]));
  const single = named && !(options.parts && named.plan.parts?.length) && named;
  const landings = options.pr || options.watch ? await import('../features/land/after-work.js') : null;
  const destination = (await landings?.checkedDestination(project.repository, options)) ?? null;
  if (single) {
    const draft = await draftRun(project, single, options);
    const view = await launch(caller, project, async () => {
      const run = await admitRun(project, newRunId(draft, project.repository), draft, options);
      landings?.saveDestination(caller.home, run.id, destination);
      return run;
    });
    if (!destination || view.phase !== 'finished' || !view.checkpoint) return view;
    const { pr, watch, budget } = options;
    return {
      ...view,
      landing: (await (await import('./land.js')).land(caller, { ids: [view.id], pr, watch, budget })).id,
    };
  }
  const survey = await surveyBatch(project, { files }, options);
  const id = newId(`batch-${basename(project.repository.root)}`);
  return launch(caller, project, () => {
    landings?.saveDestination(caller.home, id, destination);
    return admitBatch(project, id, survey, options);
  });
}

/** What `execute` would do, with no server and no side effect. */
export async function dryRun(caller: Caller, request: ExecuteRequest = {}): Promise<DryRun> {
  const { plans, task, repository, anywhere: _, ...options } = validate(executeRequest, request, 'execute');
  if (task)
    throw new Refusal('usage', '--dry-run shows the order of plans, and a task has none. Leave out one of the two.');
  const project = await openProject(caller, resolve(caller.cwd, repository), options.base);
  const { entries, warnings } = await surveyBatch(project, { files: locate(caller, project, plans) }, options);
  const order = waves(entries, options.jobs ?? DEFAULT_JOBS);
  const started = new Set(order.flat());
  const why = { pending: 'dependency_not_approved', working: 'already_running', waiting: 'already_waiting' } as Record<
    string,
    string
  >;
  return {
    waves: order.map((wave) => wave.map(({ plan }) => plan)),
    skipped: entries
      .filter((entry) => !started.has(entry))
      .map(({ plan, state, reason }) => ({ plan, reason: reason ?? String(why[state]) })),
    warnings,
  };
}

/** Starts a dependent plan from exactly the checkpoint that the caller has checked. */
export async function next(
  caller: Caller,
  id: string,
  checkpoint: string,
  plan: string,
  options: ExecuteRequest = {},
): Promise<View> {
  const run = await localRun(caller, id, (one) => isRun(one) && !!one.checkpoint?.startsWith(checkpoint));
  if (!run.checkpoint)
    throw new Refusal(
      'refused',
      `${run.id} has no checkpoint to build on.${run.next ? ` To continue, run: ${run.next}` : ''}`,
    );
  if (checkpoint.length < 7 || !run.checkpoint.startsWith(checkpoint)) {
    throw new Refusal('refused', `${checkpoint} is not the checkpoint of ${run.id}, which is ${run.checkpoint}.`);
  }
  const request = { ...options, plans: [plan], repository: run.repository, base: run.checkpoint };
  const view = await execute(caller, request);
  if (!isRun(view) || view.base === run.checkpoint) return view;
  throw new Refusal(
    'refused',
    `${plan} has had the run ${view.id}, from another commit. To start a new one, add --again.`,
  );
}

function locate({ cwd }: Caller, { backlog }: Project, plans: string[]): string[] {
  return plans.map((plan) => backlog.locate(plan, cwd));
}
