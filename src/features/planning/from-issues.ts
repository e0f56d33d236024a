// Plans from GitHub issues. An issue is read once, here, and its text goes to the read-only planner alone.

import { Refusal } from '../../base/errors.js';
import { newId } from '../../base/ids.js';
import { safeText } from '../../base/safe-text.js';
import { countOf, listOf, oneLine } from '../../base/text/plain.js';
import { type Project, withAdmissionLock } from '../../engine/project.js';
import { quote, renderPrompt } from '../../engine/prompts.js';
import type { OwnerOptions } from '../../model/options.js';
import type { PlanningStatus } from '../../model/status/planning.js';
import { issueOf } from '../../plan/publishing.js';
import { commentsOn, type Issue, labelledIssues, readIssue, requireIssueTracker } from '../../system/github/issues.js';
import { type GitHubRepository, writeAccessIn } from '../../system/github/repository.js';
import { claimIssue, claimOn, PLAN_MARKER } from '../../system/store/issues.js';
import { post } from '../../system/store/outbox.js';
import { RunRecord } from '../../system/store/records.js';
import { admitWork, type PlanningOptions, requireExecutable } from './admit.js';
import { type Assignment, MAX_DESCRIPTION } from './writing/assignment.js';

const MAX_ISSUES = 20;

export type IssueChoice = { issue: number } | { label: string };

export interface ChosenIssues {
  choice: IssueChoice;
  assignments: Assignment[];
  /** The batch's options, if the plans are to be executed. */
  execution: OwnerOptions | null;
  warnings: string[];
}

/** Reads the issues that have no plan yet. One that is named and has a plan is refused. */
export async function chooseIssues(
  project: Project,
  choice: IssueChoice,
  execution: OwnerOptions | null,
): Promise<ChosenIssues> {
  if (execution) await requireExecutable(project, execution);
  const github = await requireIssueTracker(project.repository);
  const { backlog } = project;
  const plans = new Map(backlog.files().map((file) => [issueOf(backlog.read(file).text), backlog.nameOf(file)]));
  const planOf = ({ html_url: url, body }: Issue): string | null =>
    plans.get(url) ??
    (body.includes(PLAN_MARKER) ? 'the plan that it was published from' : claimOf(project, url, choice));

  const issues =
    'issue' in choice ? [await namedIssue(github, choice.issue, planOf)] : await labelledIssues(github, choice.label);
  const fresh = issues.filter((issue) => !planOf(issue));
  const mayWrite = writeAccessIn(github);
  const assignments: Assignment[] = [];
  for (const issue of fresh.slice(0, MAX_ISSUES)) assignments.push(await assign(project, github, issue, mayWrite));
  const rest = `The oldest ${MAX_ISSUES} of ${fresh.length} issues are planned. The next time takes more.`;
  return { choice, assignments, execution, warnings: fresh.length > MAX_ISSUES ? [rest] : [] };
}

/**
 * Makes the workflow's record. An outsider's issue from a label gets a workflow of its own, so that the others need not
 * wait for the owner. `prepare` is told each id before its record exists.
 */
export function admitIssues(
  project: Project,
  id: string,
  { choice, assignments, execution, warnings }: ChosenIssues,
  options: PlanningOptions,
  prepare: (id: string) => void,
): Promise<PlanningStatus> {
  const { home } = project;
  const kind = execution ? 'plan-run' : 'plan';
  return withAdmissionLock(project, async () => {
    // Another command may have been quicker.
    const free = assignments.filter(({ issue }) => !claimOf(project, String(issue), choice));
    const apart = 'label' in choice ? free.filter(({ outsider }) => outsider) : [];
    const admit = (workflow: string, title: string, own: Assignment[], notes: string[]): Promise<PlanningStatus> => {
      for (const { issue, key } of own) claimIssue(home, String(issue), { workflow, key });
      prepare(workflow);
      const budget = options.budget && Math.ceil((options.budget * (own.length || 1)) / (free.length || 1));
      return admitWork(
        project,
        workflow,
        { kind, title, assignments: own, execution, warnings: notes },
        { ...options, budget },
      );
    };

    const others: string[] = [];
    for (const assignment of apart) {
      const status = await admit(newId(assignment.title), assignment.title, [assignment], []);
      post(home, status.id);
      others.push(status.id);
    }
    const waits = `Someone without write access wrote ${countOf(others.length, 'issue')}. Each plan waits for you, in ${listOf(others, 20)}.`;
    const title = 'label' in choice ? `Issues labelled ${oneLine(choice.label, 60)}` : `Issue ${choice.issue}`;
    return admit(
      id,
      title,
      free.filter((one) => !apart.includes(one)),
      [...warnings, ...(others.length ? [waits] : [])],
    );
  });
}

/** What has the issue already. An attempt that failed is repeated only if the owner names the issue. */
function claimOf({ home }: Project, issue: string, choice: IssueChoice): string | null {
  const claim = claimOn(home, issue);
  const status = claim && new RunRecord(home, claim.workflow).status<PlanningStatus>();
  if (!status) return null;
  const { verdict, path } = status.plans.find(({ key }) => key === claim.key) ?? {};
  const isOpen = status.phase !== 'finished' && status.reason !== 'workflow_lost';
  return path ?? (isOpen || (verdict && 'label' in choice) ? `the run ${status.id}` : null);
}

async function namedIssue(
  github: GitHubRepository,
  number: number,
  planOf: (issue: Issue) => string | null,
): Promise<Issue> {
  const issue = await readIssue(github, number);
  if (!issue || issue.pull_request)
    throw new Refusal('no_such_issue', `${github.url} has no issue ${number}. Check the number.`);
  if (issue.state !== 'open') throw new Refusal('refused', `Issue ${number} is closed. Reopen it first.`);
  const plan = planOf(issue);
  if (plan)
    throw new Refusal(
      'already_planned',
      `Issue ${number} has been planned: see ${plan}. Go on with that, or describe the change to "improve plan".`,
    );
  return issue;
}

async function assign(
  { repository }: Project,
  github: GitHubRepository,
  { number, html_url: url, title, body, user }: Issue,
  mayWrite: (login: string | null) => Promise<boolean>,
): Promise<Assignment> {
  const comments: string[] = [];
  for (const comment of await commentsOn(github, number))
    if (await mayWrite(comment.user)) comments.push(`${comment.user}: ${comment.body}`);
  const safe = (text: string): string => safeText(repository, text, MAX_DESCRIPTION);
  const brief = renderPrompt('advisor/issue', {
    issue: quote('issue', safe(`${title}\n\n${body}`)),
    comments: comments.length ? quote('comments', safe(comments.join('\n\n'))) : 'None.',
  });
  const outsider = (await mayWrite(user)) ? undefined : oneLine(user ?? 'a deleted account', 60);
  return {
    key: `issue-${number}`,
    title: `Issue ${number}`,
    goal: oneLine(safe(title)),
    brief,
    needs: [],
    issue: url,
    outsider,
  };
}
