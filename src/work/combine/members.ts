// The checkpoints that some batches and runs stand for, for `integrate` and `land` alike.

import { Refusal } from '../../base/errors.js';
import { listOf } from '../../base/text/plain.js';
import type { Project } from '../../engine/project.js';
import { isBatch, MAX_BATCH_PLANS } from '../../model/status/batch.js';
import type { Status } from '../../model/status/common.js';
import { isRun, type PlanName, type RunStatus } from '../../model/status/run.js';
import type { Gate } from '../../plan/types.js';
import { findCommit } from '../../system/git/repository.js';
import { RunRecord } from '../../system/store/records.js';
import { type Checkpointed, hasCheckpoint } from '../change/earlier-runs.js';
import { lineageOf, speakerFor } from '../change/lineage.js';
import type { PlanSpec } from '../run/spec.js';
import { verifyCommit } from './verify.js';

type Place = Pick<Project, 'home' | 'repository'>;

/** A checkpoint to merge, with what its own run checked it by. */
export interface Member {
  run: string;
  plan: PlanName;
  checkpoint: string;
  /** What its run started from. */
  base: string;
  toolchain: Pick<PlanSpec, 'launcher' | 'settings' | 'setup' | 'request' | 'trustedTrees'>;
  gates: Gate[];
}

/** Each comes after those that it builds on. Only checkpoints that verify get in. */
export async function membersOf(place: Place, sources: Status[]): Promise<{ members: Member[]; warnings: string[] }> {
  const { home } = place;
  const found = sources
    .flatMap((source) => plansOf(place, source))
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
    throw new Refusal('too_many_plans', `At most ${MAX_BATCH_PLANS} plans can be merged at once. Name fewer.`);
  }
  const members: Member[] = [];
  for (const run of runs) members.push(await memberOf(place, run));
  const without = found.filter(({ run }) => !run?.checkpoint).map(({ plan }) => plan.id);
  const warning = `These plans have no checkpoint, and are not part of it: ${listOf(without, 30)}.`;
  return { members, warnings: without.length ? [warning] : [] };
}

/** Each run is read afresh, since one that its batch left waiting may have been approved since. */
function plansOf({ home, repository }: Place, source: Status): { plan: PlanName; run: RunStatus | null }[] {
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

export async function memberOf({ home, repository }: Place, { id, plan, checkpoint }: Checkpointed): Promise<Member> {
  const doubt = (await findCommit(repository, checkpoint))
    ? (await verifyCommit(home, repository, checkpoint)).checks.find(({ passed }) => !passed)?.detail
    : 'The commit no longer exists.';
  if (doubt) {
    throw new Refusal('unverified', `The checkpoint of ${id} does not verify. ${doubt} Name the other runs instead.`);
  }
  const { base, launcher, settings, setup, request, trustedTrees, gates } = new RunRecord(home, id).spec<PlanSpec>();
  return { run: id, plan, checkpoint, base, toolchain: { launcher, settings, setup, request, trustedTrees }, gates };
}
