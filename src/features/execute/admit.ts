import { Refusal } from '../../base/errors.js';
import { listOf } from '../../base/text/plain.js';
import { type Project, withAdmissionLock } from '../../engine/project.js';
import type { OwnerOptions } from '../../model/options.js';
import type { RunStatus } from '../../model/status/run.js';
import { mergeCommits } from '../../system/git/merge.js';
import { resolveDependencies } from '../../work/change/dependencies.js';
import { runOfText, runsOf } from '../../work/change/earlier-runs.js';
import { speakerFor } from '../../work/change/lineage.js';
import { createRun } from '../../work/run/create.js';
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
    const runs = runsOf(home, repository.root);
    const rivals = runs.filter(({ phase }) => !onlyIfOpen || phase !== 'finished');
    const earlier = runOfText(rivals, draft.hash, { overrulesScrutiny: !draft.policy.scrutinize });
    if (earlier && !options.again) return speakerFor(home, earlier);
    const base = options.base ? draft.base : await baseFor(project, draft, runs);
    return createRun(home, id, { ...draft, base }, repository.env, { budget: options.budget ?? null });
  });
}

async function baseFor(project: Project, draft: PlanSpec, runs: RunStatus[]): Promise<string> {
  const { tips, unmet } = await resolveDependencies(project, draft, project.backlog.ordering(draft).dependsOn, runs);
  if (unmet.length) {
    const state = unmet.length > 1 ? 'which are' : 'which is';
    const fix = `Run "improve execute ${unmet.join(' ')} ${draft.plan.id}", or choose a start with --base.`;
    throw new Refusal(
      'dependency_not_approved',
      `${draft.path} depends on ${unmet.join(', ')}, ${state} neither DONE nor checkpointed. ${fix}`,
    );
  }
  const merged = await mergeCommits(project.repository, tips.length ? tips : [draft.base]);
  if ('commit' in merged) return merged.commit;
  const fix = 'Merge them yourself, and name the result with --base.';
  throw new Refusal(
    'dependency_conflict',
    `The dependencies of ${draft.path} conflict in ${listOf(merged.conflicts)}. ${fix}`,
  );
}
