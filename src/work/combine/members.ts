// The checkpoints that some batches and runs stand for, for `integrate` and `land` alike.

import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../base/errors.js';
import { listOf } from '../../base/text/plain.js';
import type { Project } from '../../engine/project.js';
import { isBatch, MAX_BATCH_PLANS } from '../../model/status/batch.js';
import { reasonInWords } from '../../model/status/cause.js';
import type { Status } from '../../model/status/common.js';
import type { PlanName } from '../../model/status/run.js';
import { isRun } from '../../model/status/run.js';
import { gateKey } from '../../plan/gates/gate.js';
import type { Gate } from '../../plan/types.js';
import { Backlog } from '../../system/backlog/folder.js';
import type { Repository } from '../../system/git/repository.js';
import { findCommit } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { Change, Checkpoint, Checkpointed } from '../change/change.js';
import { Changes } from '../change/changes.js';
import { dependenciesOf } from '../change/dependencies.js';
import { Target } from '../change/target.js';
import { withConfigured } from '../run/gates-and-setup.js';
import type { PlanSpec } from '../run/spec.js';
import { ownGatesOf } from '../run/spec.js';
import { applyWaivers } from '../run/waivers.js';
import { whyUnverified } from './verify.js';

const MAX_NOTES = 20;

/** Where work is combined, under the settings of today. */
export type Place = Pick<Project, 'home' | 'repository' | 'spec'>;

/** A checkpoint to combine, with what it is checked by. */
export interface Member {
  run: string;
  plan: PlanName;
  checkpoint: string;
  /** Where its replay starts: its run's base, or an earlier checkpoint that the target has. */
  base: string;
  toolchain: Pick<PlanSpec, 'launcher' | 'settings' | 'setup' | 'request' | 'trustedTrees'>;
  gates: Gate[];
  /** A part of a plan may change nothing. Its gates still run. */
  isEmpty?: boolean;
}

/** Each comes after those that it builds on. Only checkpoints that verify get in. */
export async function membersOf(place: Place, sources: Status[]): Promise<{ members: Member[]; warnings: string[] }> {
  const { home, repository, spec } = place;
  const changes = Changes.in(home, repository.root);
  const choices = sources.flatMap((source) => chooseFrom(changes, repository, source));
  const chosen = [...new Set(choices.flatMap(({ checkpoint }) => checkpoint ?? []))];
  if (!chosen.length) {
    const names = listOf(sources.map(({ id }) => id));
    const why = choices.flatMap(({ note }) => note ?? []).slice(0, MAX_NOTES);
    const report = `To see why, run: improve report ${sources[0]?.id}`;
    throw new Refusal('refused', [`${names} has no checkpoint to merge.`, ...why, report].join(' '));
  }
  if (chosen.length > MAX_BATCH_PLANS) {
    throw new Refusal('too_many_plans', `At most ${MAX_BATCH_PLANS} plans can be merged at once. Name fewer.`);
  }
  if (sources.length > 1) chosen.sort((a, b) => a.change.first.startedAt.localeCompare(b.change.first.startedAt));

  const members: Member[] = [];
  const target = new Target(changes, repository, spec.base);
  for (const checkpoint of await inDependencyOrder(target, backlogOf(place), chosen)) {
    members.push(await memberOf(place, checkpoint.run));
  }
  const without = choices.filter(({ checkpoint, note }) => !checkpoint && !note).map(({ plan }) => plan.id);
  const warnings = [
    ...(without.length ? [`These plans have no checkpoint, and are not part of it: ${listOf(without, 30)}.`] : []),
    ...new Set(choices.flatMap(({ note }) => note ?? []).slice(0, MAX_NOTES)),
  ];
  return { members, warnings };
}

/** With the plan's own gates and setup as its run had them, and the configured ones as they are now. */
export async function memberOf({ home, repository, spec: today }: Place, run: Checkpointed): Promise<Member> {
  const { id, plan, checkpoint } = run;
  const doubt = (await findCommit(repository, checkpoint))
    ? await whyUnverified(home, repository, checkpoint)
    : 'The commit no longer exists.';
  if (doubt) {
    throw new Refusal('unverified', `The checkpoint of ${id} does not verify. ${doubt} Name the other runs instead.`);
  }
  const then = new RunRecord(home, id).spec<PlanSpec>();
  const { base, launcher, request, trustedTrees } = then;
  const { settings } = today;
  const isPlans = (command: string): boolean =>
    then.plan.setup.includes(command) || !then.settings.setup?.includes(command);
  const ofPlan = { gates: ownGatesOf(then), setup: then.setup.filter(isPlans) };
  const { gates, setup } = withConfigured(ofPlan, settings, request.setup);
  return {
    run: id,
    plan,
    checkpoint,
    base,
    isEmpty: run.diffstat?.files === 0,
    toolchain: { launcher, settings, setup, request, trustedTrees },
    gates: applyWaivers(gates, then.existing?.waivers ?? []).gates,
  };
}

/** Whether the member's checkpoint has itself passed all that it is to be checked by now. */
export function hasPassedAsItIs(home: Home, { run, gates, toolchain }: Member): boolean {
  const then = new RunRecord(home, run).spec<PlanSpec>();
  const passed = new Set(then.gates.map(gateKey));
  return isDeepStrictEqual(then.setup, toolchain.setup) && gates.every((gate) => passed.has(gateKey(gate)));
}

export function backlogOf({ repository, spec }: Place): Backlog {
  return new Backlog(repository.root, spec.settings.plans);
}

interface Choice {
  plan: PlanName;
  checkpoint?: Checkpoint;
  /** Set if that is not the work that the name first stood for. */
  note?: string;
}

/** A run means its own change. A batch means its plans, as they stand now. */
function chooseFrom(changes: Changes, repository: Repository, source: Status): Choice[] {
  if (source.repository !== repository.root) {
    throw new Refusal('refused', `${source.id} belongs to ${source.repository}. Name runs of one repository.`);
  }
  if (isRun(source)) {
    const change = changes.of(source.id);
    const later = changes.lastAttempt(change.planKey);
    const isReplaced = change.standing && later && changes.of(later.id) !== change;
    const replaced = `Plan ${source.plan.id} was executed again, as ${later?.id}. This takes the run that you named.`;
    return [{ plan: source.plan, checkpoint: change.standing, note: isReplaced ? replaced : unfinishedNote(change) }];
  }
  if (!isBatch(source))
    throw new Refusal('refused', `${source.id} has no checkpoints of its own. Name a batch or runs.`);
  if (source.phase !== 'finished') {
    throw new Refusal('refused', `${source.id} has not finished. To wait for it, run: improve watch ${source.id}`);
  }
  return source.entries.map(({ plan, run }): Choice => {
    const own = changes.runsOfPlan(plan.path).some(({ id }) => id === run) ? changes.of(run) : null;
    if (!own) return { plan };
    const checkpoint = changes.standingFor(plan.path);
    if (checkpoint?.change === own) return { plan, checkpoint, note: unfinishedNote(own) };
    if (checkpoint)
      return { plan, checkpoint, note: `Plan ${plan.id} was executed again. This takes ${checkpoint.run.id}.` };
    const later = changes.lastAttempt(plan.path)?.id;
    const note = `Plan ${plan.id} is not part of it: it was edited and executed again, and ${later} has no checkpoint.`;
    return own.standing ? { plan, note } : { plan };
  });
}

function unfinishedNote({ latest, standing }: Change): string | undefined {
  if (!standing || latest === standing.run || latest.outcome === 'DONE') return undefined;
  const state = reasonInWords(latest) || latest.phase;
  return `The ${latest.command} ${latest.id} has no checkpoint (${state}). This takes plan ${latest.plan.id} without it.`;
}

async function inDependencyOrder(target: Target, backlog: Backlog, chosen: Checkpoint[]): Promise<Checkpoint[]> {
  const byPlan = new Map(chosen.map((checkpoint) => [checkpoint.change.planKey, checkpoint]));
  const seen = new Set<Checkpoint>();
  const ordered: Checkpoint[] = [];
  const place = async (checkpoint: Checkpoint | undefined): Promise<void> => {
    if (!checkpoint || seen.has(checkpoint)) return;
    seen.add(checkpoint);
    for (const { change } of await dependenciesOf(target, backlog, checkpoint)) await place(byPlan.get(change.planKey));
    ordered.push(checkpoint);
  };
  for (const checkpoint of chosen) await place(checkpoint);
  return ordered;
}
