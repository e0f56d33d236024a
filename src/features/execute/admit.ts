import { Refusal } from '../../base/errors.js';
import { listOf } from '../../base/text/plain.js';
import { type Project, withAdmissionLock } from '../../engine/project.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import type { RunStatus } from '../../model/status/run.js';
import { wholePathOf } from '../../plan/part-path.js';
import { mergeCommits } from '../../system/git/merge.js';
import { Changes } from '../../work/change/changes.js';
import { NOT_RUN, resolveDependencies } from '../../work/change/dependencies.js';
import { Target } from '../../work/change/target.js';
import { createRun } from '../../work/run/create.js';
import { refuseIfDone } from '../../work/run/draft.js';
import type { PlanSpec } from '../../work/run/spec.js';

/** Makes the record of a single plan's run, or returns the run that already stands for this text. */
export function admitRun(
  project: Project,
  id: string,
  draft: PlanSpec,
  options: OwnerOptions,
  { onlyIfOpen = false } = {},
): Promise<RunStatus> {
  const { home, repository } = project;
  return withAdmissionLock(project, async () => {
    const changes = Changes.in(home, repository.root);
    const earlier = changes.runOfText(draft.hash, { overrulesScrutiny: !draft.policy.scrutinize, onlyIfOpen });
    if (earlier && !options.again) return changes.of(earlier.id).current;
    refuseIfDone(project, draft, options);
    const base = options.base ? draft.base : await baseFor(project, draft, changes);
    return createRun(home, id, { ...draft, base }, repository.env, { budget: options.budget ?? null });
  });
}

async function baseFor({ repository, backlog }: Project, draft: PlanSpec, changes: Changes): Promise<string> {
  const target = new Target(changes, repository, draft.base);
  const { tips, unmet } = await resolveDependencies(target, backlog, draft, backlog.ordering(draft).dependsOn);
  if (unmet.length) {
    const states = unmet.map(({ id, why }) => `${id}, which ${why}`).join(', and on ');
    const ids = unmet.map(({ id }) => id).join(' ');
    const first = unmet.some(({ why }) => why !== NOT_RUN)
      ? 'Land that first'
      : `Run "${draft.plan.partOf ? `${commandFor('execute', wholePathOf(draft.path))} --parts` : `improve execute ${ids} ${draft.plan.id}`}"`;
    throw new Refusal(
      'dependency_not_approved',
      `${draft.path} depends on ${states}. ${first}, or choose a start with --base.`,
    );
  }
  const merged = await mergeCommits(repository, tips.length ? tips : [draft.base]);
  if ('commit' in merged) return merged.commit;
  const fix = 'Merge them yourself, and name the result with --base.';
  throw new Refusal(
    'dependency_conflict',
    `The dependencies of ${draft.path} conflict in ${listOf(merged.conflicts)}. ${fix}`,
  );
}
