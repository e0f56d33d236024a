import { basename, resolve } from 'node:path';
import { z } from 'zod';
import { validate } from '../../base/validate.js';
import { type Desk, openDesk } from '../../engine/project.js';
import { type AdvisorOptions, admitWork, advisorOptions, auditWork, type Work } from '../../features/planning/admit.js';
import { requestWork } from '../../features/planning/writing/assignment.js';
import { reviewWork } from '../../features/planning/writing/review.js';
import { splitWork } from '../../features/planning/writing/split.js';
import { ownerOptions } from '../../model/options.js';
import type { AdvisorKind, AdvisorStatus } from '../../model/status/planning.js';
import { newId } from '../../system/store/home.js';
import type { Context } from '../caller.js';
import { launch } from '../launch.js';
import { localRun, type View } from '../status.js';

const WORKFLOWS: Record<AdvisorKind, string> = {
  audit: 'audit',
  'audit-run': 'auditAndExecute',
  plan: 'writePlan',
  'review-plan': 'reviewPlan',
  split: 'splitPlan',
};

const where = { repository: z.string().default('.') };
const planOptions = advisorOptions.omit({ choose: true });
const auditRequest = advisorOptions.extend({ ...where, audit: z.array(z.string()).default([]) });
const { lane, hold, jobs, setup, grants } = ownerOptions.shape;
const loopRequest = auditRequest.extend({ lane, hold, jobs, setup, grants });
const planRequest = planOptions.extend({ ...where, description: z.string() });
const reviewRequest = planOptions.extend({ ...where, plans: z.array(z.string().min(1)).min(1) });

export type AuditRequest = z.input<typeof auditRequest>;
export type LoopRequest = z.input<typeof loopRequest>;
export type PlanOptions = z.input<typeof planOptions>;
export type AdvisorView = View<AdvisorStatus>;

/** Starts an audit, and returns its status at once. So do the others. */
export async function audit(context: Context, request: AuditRequest = {}): Promise<AdvisorView> {
  const { repository, audit: words, ...options } = validate(auditRequest, request, 'audit');
  return start(context, repository, options, (desk) => auditWork(desk, words, null));
}

export async function auditAndExecute(context: Context, request: LoopRequest = {}): Promise<AdvisorView> {
  const { repository, audit: words, wait, choose, issues, ...execution } = validate(loopRequest, request, 'run');
  const options = { wait, choose, issues, unattended: execution.unattended, budget: execution.budget };
  return start(context, repository, options, (desk) => auditWork(desk, words, execution));
}

export async function plan(context: Context, request: z.input<typeof planRequest>): Promise<AdvisorView> {
  const { repository, description, ...options } = validate(planRequest, request, 'plan');
  return start(context, repository, options, (desk) => requestWork(desk, description));
}

export async function reviewPlan(context: Context, request: z.input<typeof reviewRequest>): Promise<AdvisorView> {
  const { repository, plans, ...options } = validate(reviewRequest, request, 'review-plan');
  const filesIn = ({ backlog }: Desk): string[] => plans.map((name) => backlog.locate(name, context.cwd));
  return start(context, repository, options, (desk) => reviewWork(desk, filesIn(desk)));
}

/** `id` names a run that hit the round cap. */
export async function split(context: Context, id: string, request: PlanOptions = {}): Promise<AdvisorView> {
  const options = validate(planOptions, request, 'reconcile --split');
  const run = await localRun(context, id);
  return start(context, run.repository, options, (desk) => splitWork(desk, run));
}

async function start(
  context: Context,
  path: string,
  options: AdvisorOptions,
  describe: (desk: Desk) => Work | Promise<Work>,
): Promise<AdvisorView> {
  const desk = await openDesk(context.home, resolve(context.cwd, path), context.env);
  const work = await describe(desk);
  const id = newId(`${work.kind}-${basename(desk.repository.root)}`);
  return launch(context, desk, WORKFLOWS[work.kind], () => admitWork(desk, id, work, options));
}
