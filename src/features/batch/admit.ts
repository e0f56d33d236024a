import { basename } from 'node:path';
import { isDiskFull } from '../../base/errors.js';
import { readJson, writeJson } from '../../base/files.js';
import { countOf } from '../../base/text/plain.js';
import type { Spec, StepContext } from '../../engine/context.js';
import { type Project, withAdmissionLock } from '../../engine/project.js';
import type { OwnerOptions } from '../../model/options.js';
import type { BatchStatus, Entry } from '../../model/status/batch.js';
import { newStatus } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import { upgradeSpec } from '../../model/upgrade.js';
import { GitError } from '../../system/git/git.js';
import { mergeCommits } from '../../system/git/merge.js';
import { RunRecord } from '../../system/store/records.js';
import { Changes } from '../../work/change/changes.js';
import { createRun } from '../../work/run/create.js';
import type { PlanSpec } from '../../work/run/spec.js';
import type { Start } from './scheduler.js';
import type { Draft, Survey } from './survey.js';

export const DEFAULT_JOBS = 4;

export interface BatchSpec extends Spec {
  again: boolean;
}

/** Makes a batch's record, with a snapshot of each plan that it will run. */
export function admitBatch(
  project: Project,
  id: string,
  survey: Survey,
  options: OwnerOptions,
  parent: string | null = null,
): BatchStatus {
  const { home, repository } = project;
  const { entries, drafts, warnings } = survey;
  const record = new RunRecord(home, id);
  for (const [index, draft] of drafts.entries()) if (draft) writeJson(draftFile(record, index), draft);
  const title = `${countOf(entries.length, 'plan')} of ${basename(repository.root)}`;
  const known = {
    id,
    title,
    parent,
    warnings,
    repository: repository.root,
    host: home.host(),
    budget: options.budget ?? null,
  };
  const status: BatchStatus = {
    ...newStatus({ kind: 'batch', ...known }),
    jobs: options.jobs ?? DEFAULT_JOBS,
    entries,
  };
  const spec: BatchSpec = { ...project.spec, again: !!options.again };
  record.create(status, spec, repository.env);
  return status;
}

/** Makes the record of one plan's run, on top of its tips, and says what has become of its entry. */
export async function admitEntry(
  batch: StepContext<BatchSpec>,
  id: string,
  { index, tips, budget }: Start,
): Promise<Partial<Entry>> {
  const { home, repository, record } = batch;
  const draft = readJson<Draft>(draftFile(record, index));
  if (!draft) throw new Error(`${record.id} has no plan at position ${index}.`);
  const started: Partial<Entry> = { state: 'working', own: true, budget };
  if (new RunRecord(home, id).status<RunStatus>()?.parent === record.id) return started;

  const merged = await mergeCommits(repository, [...draft.tips, ...tips]).catch((error) => {
    // Such as unrelated histories. It is this plan's trouble, and must not hold up the others.
    if (error instanceof GitError && !isDiskFull(error)) return null;
    throw error;
  });
  if (!merged || 'conflicts' in merged) return { state: 'skipped', reason: 'dependency_conflict' };
  return withAdmissionLock(batch, () => {
    // Someone may have run the same text since the batch began.
    const changes = Changes.in(home, repository.root);
    const rule = { overrulesScrutiny: draft.overrulesScrutiny };
    const rival =
      changes.runs.find((run) => run.id === id) ?? (!batch.spec.again && changes.runOfText(draft.spec.hash, rule));
    if (rival) return { state: 'working', run: rival.id };
    createRun(home, id, { ...upgradeSpec<PlanSpec>(draft.spec), base: merged.commit }, batch.env, {
      budget,
      parent: record.id,
    });
    return started;
  });
}

function draftFile(record: RunRecord, index: number): string {
  return record.path('drafts', `${Number(index)}.json`);
}
