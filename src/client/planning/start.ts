import { basename, resolve } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import { newId } from '../../base/ids.js';
import { validate } from '../../base/validate.js';
import { continuing, openProject, type Project } from '../../engine/project.js';
import { checkedDestination, saveDestination } from '../../features/land/after-work.js';
import {
  admitWork,
  auditWork,
  type PlanningOptions,
  planningOptions,
  type Work,
} from '../../features/planning/admit.js';
import { answeredWork } from '../../features/planning/answer.js';
import { admitIssues, chooseIssues, type IssueChoice } from '../../features/planning/from-issues.js';
import { requestWork } from '../../features/planning/writing/assignment.js';
import { reviewWork } from '../../features/planning/writing/review.js';
import { splitWork } from '../../features/planning/writing/split.js';
import { issueLabel, type OwnerOptions, ownerOptions } from '../../model/options.js';
import type { PlanningStatus } from '../../model/status/planning.js';
import { RunRecord } from '../../system/store/records.js';
import type { Caller } from '../caller.js';
import { launch } from '../launch.js';
import { localRun, localStatus, status, type View } from '../status.js';

const where = { repository: z.string().default('.') };
const planOptions = planningOptions.omit({ choose: true });
const auditRequest = planningOptions.extend({ ...where, audit: z.array(z.string()).default([]) });
const { lane, hold, jobs, setup, grants, pr, watch } = ownerOptions.shape;
const issue = z.int('expected the number of an issue').positive().optional();
const loopRequest = auditRequest.extend({
  lane,
  hold,
  jobs,
  setup,
  grants,
  pr,
  watch,
  issue,
  label: issueLabel.optional(),
});
const planRequest = planOptions.extend({ ...where, description: z.string().optional(), issue });
const reviewRequest = planOptions.extend({ ...where, plans: z.array(z.string().min(1)).min(1) });

export type AuditRequest = z.input<typeof auditRequest>;
export type LoopRequest = z.input<typeof loopRequest>;
export type PlanOptions = z.input<typeof planOptions>;
export type PlanningView = View<PlanningStatus>;

/** Starts an audit, and returns its status at once. So do the others. */
export async function audit(caller: Caller, request: AuditRequest = {}): Promise<PlanningView> {
  const { repository, audit: words, ...options } = validate(auditRequest, request, 'audit');
  return start(caller, repository, options, (project) => auditWork(project, words, null));
}

export async function auditAndExecute(caller: Caller, request: LoopRequest = {}): Promise<PlanningView> {
  const {
    repository,
    audit: words,
    wait,
    choose,
    issues,
    issue,
    label,
    ...execution
  } = validate(loopRequest, request, 'run');
  const options = { wait, choose, issues, unattended: execution.unattended, budget: execution.budget };
  const choice = issue ? { issue } : label ? { label } : null;
  if (choice && (words.length || choose || issues || (issue && label)))
    throw new Refusal(
      'usage',
      'One of --issue and --label takes the place of an audit. Leave out the other, its words, --choose and --issues.',
    );
  if (choice) return startFromIssues(caller, repository, choice, options, execution);
  return start(caller, repository, options, (project) => auditWork(project, words, execution));
}

export async function plan(caller: Caller, request: z.input<typeof planRequest>): Promise<PlanningView> {
  const { repository, description, issue, ...options } = validate(planRequest, request, 'plan');
  if (issue && description !== undefined)
    throw new Refusal('usage', '--issue takes the place of a description. Leave out one of the two.');
  if (issue) return startFromIssues(caller, repository, { issue }, options, null);
  return start(caller, repository, options, (project) => requestWork(project, description ?? ''));
}

export async function reviewPlan(caller: Caller, request: z.input<typeof reviewRequest>): Promise<PlanningView> {
  const { repository, plans, ...options } = validate(reviewRequest, request, 'review-plan');
  const filesIn = ({ backlog }: Project): string[] => plans.map((name) => backlog.locate(name, caller.cwd));
  return start(caller, repository, options, (project) => reviewWork(project, filesIn(project)));
}

/** `id` names a run that hit the round cap. */
export async function split(caller: Caller, id: string, request: PlanOptions = {}): Promise<PlanningView> {
  const options = validate(planOptions, request, 'reconcile --split');
  const run = await localRun(caller, id, ({ reason, followedBy }) => reason === 'round_cap' && !followedBy);
  return start(caller, run.repository, options, (project) => splitWork(project, run));
}

/** Has the plans that a planner declined written after all. Answering again gives that same work. */
export async function answerPlanner(
  caller: Caller,
  id: string,
  text: string,
  { unattended, budget }: PlanOptions,
): Promise<PlanningView> {
  const earlier = (await localStatus(caller, id)) as PlanningView;
  if (earlier.followedBy) return status(caller, earlier.followedBy) as Promise<PlanningView>;
  const { choice } = continuing(caller, new RunRecord(caller.home, id).spec());
  const options = validate(planOptions, { unattended, budget }, 'answer');
  return start({ ...caller, choice: choice ?? {} }, earlier.repository, options, (project) =>
    answeredWork(project, earlier, text),
  );
}

async function start(
  caller: Caller,
  path: string,
  options: PlanningOptions,
  describe: (project: Project) => Work | Promise<Work>,
): Promise<PlanningView> {
  const project = await openProject(caller, resolve(caller.cwd, path));
  const work = await describe(project);
  const id = newId(`${work.kind}-${basename(project.repository.root)}`);
  const destination = await checkedDestination(project.repository, work.execution ?? {});
  return launch(caller, project, () => {
    saveDestination(caller.home, id, destination);
    return admitWork(project, id, work, options);
  });
}

async function startFromIssues(
  caller: Caller,
  path: string,
  choice: IssueChoice,
  options: PlanningOptions,
  execution: OwnerOptions | null,
): Promise<PlanningView> {
  const project = await openProject(caller, resolve(caller.cwd, path));
  const destination = await checkedDestination(project.repository, execution ?? {});
  const chosen = await chooseIssues(project, choice, execution);
  const id = newId('issue' in choice ? `issue-${choice.issue}` : `issues-${choice.label}`);
  return launch(caller, project, () =>
    admitIssues(project, id, chosen, options, (one) => saveDestination(caller.home, one, destination)),
  );
}
