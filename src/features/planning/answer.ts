import { resolve } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import type { Project } from '../../engine/project.js';
import { quote } from '../../engine/prompts.js';
import type { PlanningStatus } from '../../model/status/planning.js';
import { planIdOf } from '../../plan/ids.js';
import { RunRecord } from '../../system/store/records.js';
import type { Work } from './admit.js';
import type { PlanningSpec } from './spec.js';
import type { Assignment } from './writing/assignment.js';
import { MAX_DESCRIPTION, readAssignment } from './writing/assignment.js';

/** The plans that their planner declined, and those that were left out because they build on one, with the owner's answer. */
export function answeredWork(project: Project, earlier: PlanningStatus, words: string): Work {
  if (!words.trim() || words.length > MAX_DESCRIPTION)
    throw new Refusal('bad_input', `Answer in 1 to ${MAX_DESCRIPTION} characters.`);
  const record = new RunRecord(project.home, earlier.id);
  const answer = quote('answer', safeText(project.repository, words, MAX_DESCRIPTION));
  const again = new Map<string, Assignment>();
  for (const { key, asks, needs, detail } of earlier.plans) {
    if (!asks && !needs.some((other) => again.has(other))) continue;
    const assignment = readAssignment({ record }, key);
    const saved = earlier.plans.flatMap(
      ({ key: other, path }) => (needs.includes(other) && path && planIdOf(path)) || [],
    );
    const exchange = `A planner declined this before:\n\n${quote('declined', detail ?? '')}\n\nThe owner answers:\n\n${answer}`;
    again.set(key, {
      ...assignment,
      brief: asks ? `${assignment.brief}\n\n${exchange}` : assignment.brief,
      needs: needs.filter((other) => again.has(other)),
      dependsOn: [...(assignment.dependsOn ?? []), ...saved],
      ...(assignment.original && {
        original: project.backlog.read(resolve(project.repository.root, assignment.original.path)),
      }),
    });
  }
  const { execution } = record.spec<PlanningSpec>();
  const kind = execution ? 'plan-run' : earlier.kind === 'review-plan' ? earlier.kind : 'plan';
  return { kind, title: earlier.title, execution, assignments: [...again.values()], follows: earlier.id };
}
