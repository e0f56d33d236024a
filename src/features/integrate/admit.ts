import { basename } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { countOf, listOf } from '../../base/text/plain.js';
import type { Spec } from '../../engine/context.js';
import type { Project } from '../../engine/project.js';
import { isBatch } from '../../model/status/batch.js';
import { newStatus, type Status } from '../../model/status/common.js';
import type { IntegrationStatus } from '../../model/status/integrate.js';
import { isRun, type PlanName, type RunStatus } from '../../model/status/run.js';
import type { Gate } from '../../plan/types.js';
import { findCommit } from '../../system/git/repository.js';
import { RunRecord } from '../../system/store/records.js';
import { MAX_BATCH_PLANS } from '../batch/survey.js';
import type { PlanSpec } from '../execute/draft.js';
import { type Checkpointed, hasCheckpoint } from '../execute/earlier-runs.js';
import { lineageOf, speakerFor } from '../execute/lineage.js';
import { verifyCommit } from '../verify/verify.js';

export interface IntegrationSpec extends Spec {
  members: Member[];
}

/** A checkpoint to merge, with what its own run checked it by. */
export interface Member {
  plan: PlanName;
  checkpoint: string;
  /** What its run started from. */
  base: string;
  toolchain: Pick<PlanSpec, 'launcher' | 'settings' | 'setup'>;
  gates: Gate[];
}

/** Makes the record of an integration of these batches and runs. Only checkpoints that verify get in. */
export async function admitIntegration(project: Project, id: string, sources: Status[]): Promise<IntegrationStatus> {
  const { home, repository, spec } = project;
  const found = sources
    .flatMap((source) => plansOf(project, source))
    .map(({ plan, run }) => ({ plan, run: run && speakerFor(home, run) }));
  const named = found.flatMap(({ run }) => run ?? []);
  // A run starts after those that it builds on. One that follows it keeps its place.
  const firstStart = ({ id: run }: RunStatus): string =>
    String(lineageOf(new RunRecord(home, run)).at(-1)?.status()?.startedAt);
  const runs = [...new Map(named.filter(hasCheckpoint).map((run) => [run.id, run])).values()];
  const starts = new Map(sources.length > 1 ? runs.map((run) => [run, firstStart(run)]) : []);
  runs.sort((a, b) => String(starts.get(a)).localeCompare(String(starts.get(b))));
  const names = listOf(sources.map((source) => source.id));
  if (!runs.length)
    throw new Refusal(
      'refused',
      `${names} has no checkpoint to merge. To see why, run: improve report ${sources[0]?.id}`,
    );
  if (runs.length > MAX_BATCH_PLANS) {
    throw new Refusal('too_many_plans', `At most ${MAX_BATCH_PLANS} plans can be integrated at once. Name fewer.`);
  }
  const members: Member[] = [];
  for (const run of runs) members.push(await memberOf(project, run));

  const record = new RunRecord(home, id);
  const without = found.filter(({ run }) => !run?.checkpoint).map(({ plan }) => plan.id);
  const [only] = sources.length === 1 ? sources : [];
  record.placeCheckouts(spec.checkouts);
  const status: IntegrationStatus = {
    ...newStatus({
      kind: 'integration',
      id,
      title: `Integration of ${countOf(runs.length, 'plan')} of ${basename(repository.root)}`,
      repository: repository.root,
      host: home.host(),
      warnings: without.length
        ? [`These plans have no checkpoint, and are not part of it: ${listOf(without, 30)}.`]
        : [],
    }),
    batch: only && isBatch(only) ? only.id : null,
    base: spec.base,
    branch: record.branch,
    worktree: record.worktree(repository.root),
    commit: null,
    plans: runs.map(({ id: run, plan: { hash: _, ...plan }, checkpoint }) => ({
      plan,
      run,
      checkpoint,
      state: 'pending',
      against: [],
      paths: [],
    })),
    gates: { passed: 0, failed: 0 },
    failures: [],
  };
  record.create(status, { ...spec, members } satisfies IntegrationSpec, repository.env);
  return status;
}

/** Each run is read afresh, since one that its batch left waiting may have been approved since. */
function plansOf({ home, repository }: Project, source: Status): { plan: PlanName; run: RunStatus | null }[] {
  if (source.repository !== repository.root) {
    throw new Refusal('refused', `${source.id} belongs to ${source.repository}. Name runs of one repository.`);
  }
  if (isRun(source)) return [{ plan: source.plan, run: source }];
  if (!isBatch(source))
    throw new Refusal('refused', `${source.id} has no checkpoints of its own. Name a batch or runs.`);
  if (source.phase !== 'finished') {
    throw new Refusal('refused', `${source.id} has not finished. To wait for it, run: improve watch ${source.id}`);
  }
  return source.entries.map(({ plan, run }) => ({ plan, run: new RunRecord(home, run).status<RunStatus>() }));
}

async function memberOf({ home, repository }: Project, { id, plan, checkpoint }: Checkpointed): Promise<Member> {
  const doubt = (await findCommit(repository, checkpoint))
    ? (await verifyCommit(home, repository, checkpoint)).checks.find(({ passed }) => !passed)?.detail
    : 'The commit no longer exists.';
  if (doubt) {
    throw new Refusal('unverified', `The checkpoint of ${id} does not verify. ${doubt} Name the other runs instead.`);
  }
  const { base, launcher, settings, setup, gates } = new RunRecord(home, id).spec<PlanSpec>();
  return { plan, checkpoint, base, toolchain: { launcher, settings, setup }, gates };
}
