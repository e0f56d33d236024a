import { Refusal } from '../../../base/errors.js';
import { safeText, withoutSecrets } from '../../../base/safe-text.js';
import { redact } from '../../../base/secrets.js';
import { countOf } from '../../../base/text/plain.js';
import type { Project } from '../../../engine/project.js';
import { quote } from '../../../engine/prompts.js';
import { commandFor } from '../../../model/moves.js';
import { LANES } from '../../../model/options.js';
import type { Finding } from '../../../model/status/run.js';
import type { Plan } from '../../../plan/types.js';
import type { PlanFile } from '../../../system/backlog/folder.js';
import { filesAt } from '../../../system/git/repository.js';
import { Changes } from '../../../work/change/changes.js';
import { describeDrift } from '../../../work/run/drift.js';
import type { Work } from '../admit.js';
import { keepNote } from '../ask.js';
import { knownSecrets } from '../secrets.js';
import type { PlanningContext } from '../spec.js';
import { type Assignment, noteOf, readAssignment } from './assignment.js';
import { asObjection, type Judgement } from './write.js';

const MAX_REVIEWED_PLANS = 40;

/** `improve review-plan FILE…`. */
export function reviewWork(project: Project, files: string[]): Work {
  if (files.length > MAX_REVIEWED_PLANS) {
    throw new Refusal('too_many_plans', `One review holds at most ${MAX_REVIEWED_PLANS} plans. Name fewer.`);
  }
  const changes = Changes.in(project.home, project.repository.root);
  const assignments = [...new Set(files)].map((file, index): Assignment => {
    const original = project.backlog.read(file);
    requireReviewable(original, changes);
    const { dependsOn } = project.backlog.ordering(original);
    const title = safeText(project.repository, original.plan.title, 100);
    const brief = quote('plan', redact(original.text));
    const { environment } = original.plan;
    return { key: `review-${index + 1}`, title, brief, needs: [], dependsOn, original, environment };
  });
  const what = assignments.length > 1 ? countOf(assignments.length, 'plan') : assignments[0]?.original?.path;
  return { kind: 'review-plan', title: `Review of ${what}`, assignments };
}

/** What is known against a plan before any model reads it. A plan with such faults goes straight to the planner. */
export async function inspectPlan(context: PlanningContext, key: string): Promise<Finding[]> {
  const { home, repository, spec } = context;
  const { original, dependsOn } = readAssignment(context, key);
  const { plan, hash } = original as PlanFile;
  const files = await filesAt(repository, spec.base);
  const attempt = Changes.in(home, repository.root).runOfText(hash);
  const missing = dependsOn?.length ? [] : plan.citedPaths.filter(({ path }) => !files.includes(path));

  const faults = [
    ...plan.problems.map(({ line, message }) => `${line ? `Line ${line}: ` : ''}${message}`),
    ...(plan.lane && !LANES.some((lane) => lane === plan.lane) ? [`There is no lane "${plan.lane}".`] : []),
    ...missing.map(({ path }) => `The plan cites ${path}, which does not exist.`),
    ...(await describeDrift(repository, plan, spec.base)),
    ...(attempt?.reason === 'executor_stopped' ? [`An executor stopped on this text: ${attempt.detail}`] : []),
  ];
  const rejected = attempt?.reason === 'plan_rejected' ? attempt.planFindings : [];
  const objections = withoutSecrets(
    [...faults.map(asObjection), ...rejected].slice(0, 15),
    await knownSecrets(context),
  );
  keepNote(context, noteOf(key, 'judgement', 0), { approved: false, objections } satisfies Judgement);
  return objections;
}

/** The command that brings a plan of this format up to date. */
export function replanCommand(path: string, plan: Plan): string {
  if (!hasOwnFormat(plan)) return commandFor('review-plan', path);
  return commandFor(plan.format === 'proposed' ? 'refine --converge' : 'refine', path);
}

export function hasOwnFormat({ format }: Plan): boolean {
  return format === 'execplan' || format === 'proposed';
}

function requireReviewable({ path, text, hash, plan }: PlanFile, changes: Changes): void {
  const [unreadable] = plan.problems;
  if (unreadable && (!text.trim() || (unreadable.severity === 'error' && unreadable.line === null))) {
    throw new Refusal('bad_plan', unreadable.message);
  }
  if (plan.tasks)
    throw new Refusal('bad_plan', `${path} is another tool's plan, and is never rewritten. Edit it with that tool.`);
  if (hasOwnFormat(plan)) {
    const command = replanCommand(path, plan);
    throw new Refusal('bad_plan', `${path} has a format of its own, which a review would not keep. Run: ${command}`);
  }
  const last = changes.runOfText(hash);
  if (last?.reason !== 'round_cap') return;
  throw new Refusal(
    'round_cap',
    `${path} has had both of its rounds, and rewording it would be a third. To keep its work, fix the plan or the worktree yourself and run: ${commandFor('recheck', last.id)}\nTo have it split, run: ${commandFor('reconcile --split', last.id)}`,
  );
}
