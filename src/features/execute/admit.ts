import { basename } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { newId } from '../../base/ids.js';
import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import { type Project, withAdmissionLock } from '../../engine/project.js';
import type { OwnerOptions } from '../../model/options.js';
import { newStatus } from '../../model/status/common.js';
import { FROM_THE_BASE, NO_PLAN_FILE, NOTHING_SHOWN, type Origin, type RunStatus } from '../../model/status/run.js';
import { mergeCommits } from '../../system/git/merge.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import { resolveDependencies } from './dependencies.js';
import { deferredOf, type PlanSpec } from './draft.js';
import { runOfText, runsOf } from './earlier-runs.js';
import { speakerFor } from './lineage.js';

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

export function newRunId({ path, plan, repository }: PlanSpec, env: Env): string {
  return newId(path === NO_PLAN_FILE ? safeText({ env, repository }, plan.title) : basename(path, '.md'));
}

export function createRun(
  home: Home,
  id: string,
  spec: PlanSpec,
  env: Env,
  known: Partial<Pick<RunStatus, 'budget' | 'parent' | 'worktree' | 'branch' | 'against' | keyof Origin>>,
): RunStatus {
  const record = new RunRecord(home, id);
  const { plan, path, hash, base, warnings, repository } = spec;
  record.placeCheckouts(spec.checkouts);
  const title = safeText({ env, repository }, plan.title, 200);
  const status: RunStatus = {
    ...newStatus({ kind: 'run', id, title, repository: repository.root, host: home.host(), warnings }),
    plan: { id: plan.id, title, path, hash },
    worktree: record.worktree(repository.root),
    branch: record.branch,
    base,
    candidate: null,
    checkpoint: null,
    rounds: [],
    planFindings: [],
    deferred: deferredOf(spec, env),
    ...NOTHING_SHOWN,
    ...FROM_THE_BASE,
    diffstat: null,
    cause: null,
    notes: [],
    ...known,
  };
  record.create(status, spec, env);
  return status;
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
