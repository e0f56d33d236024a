import { join } from 'node:path';
import { Refusal } from '../base/errors.js';
import { entryAt } from '../base/files.js';
import type { Cast } from '../model/agent-choice.js';
import { type BatchStatus, type Entry, isBatch } from '../model/status/batch.js';
import { isSettled, type Status } from '../model/status/common.js';
import type { PullRequestLink } from '../model/status/landing.js';
import { asGone } from '../model/status/lost.js';
import { isRun, type PlanName, type RunStatus } from '../model/status/run.js';
import type { SkipReason } from '../model/status/words.js';
import { upgradeStatus } from '../model/upgrade.js';
import { sumUsage } from '../model/usage.js';
import { findCommit, findRepository } from '../system/git/repository.js';
import { isAlive } from '../system/process/identity.js';
import { readState } from '../system/server/state.js';
import { usesCluster } from '../system/server/target.js';
import { startFailureOf } from '../system/store/outbox.js';
import { readPublished } from '../system/store/pull-requests.js';
import { type LiveJob, RunRecord, withSuccessor } from '../system/store/records.js';
import { Change } from '../work/change/change.js';
import { Changes } from '../work/change/changes.js';
import type { Caller } from './caller.js';
import { type CanTake, findLocal } from './ids.js';
import { currentStatuses } from './records.js';

/** A status, with what only this moment knows. */
export type View<S extends Status = Status> = S & {
  /** The agent and the model of each role that has had a turn. */
  agents: Cast;
  /** Of a run that has been pushed. */
  pullRequest?: PullRequestLink;
  live: LiveJob[];
  /** What keeps a working run from moving, such as a host that is away. */
  stalled: string | null;
  /** The run that has taken over its branch and worktree. */
  followedBy: string | null;
};

/** A plan of a batch that has no run of that batch: SKIPPED, or with no outcome while it waits for its turn. */
export interface Unstarted {
  plan: PlanName;
  outcome: 'SKIPPED' | null;
  reason: SkipReason | null;
  checkpoint: string | null;
  /** The earlier run that it was skipped for. */
  earlier: string | null;
}

export interface BatchView extends View<BatchStatus> {
  runs: (View<RunStatus> | Unstarted)[];
}

/**
 * From the run's record, so it is instant and needs no server. Only another host's run is asked of Temporal.
 * Of several runs that fit a prefix, or with no id, it gives the current repository's newest.
 */
export async function status(caller: Caller, id?: string): Promise<View> {
  return unlessGone(caller, await statusFor(caller, id));
}

/** Like `status`, for a command that acts: of several runs, it takes the one that it can act on, and never guesses. */
export async function statusFor(caller: Caller, id: string | undefined, canTake?: CanTake): Promise<View> {
  const local = await findLocal(caller, id, canTake);
  if (local) return viewOf(caller, local);
  if (id === undefined) throw new Refusal('no_such_run', 'There is no run here yet. Name one, or run: improve execute');
  const remote = usesCluster(caller.home, caller.env) && (await (await import('./remote.js')).remoteStatus(caller, id));
  if (remote) return viewOf(caller, remote);
  throw new Refusal('no_such_run', `There is no run ${id}. To list the runs, run: improve status`);
}

/** Newest first. */
export async function list(caller: Caller): Promise<View[]> {
  const local = await currentStatuses(caller);
  const remote = usesCluster(caller.home, caller.env)
    ? await (await import('./remote.js')).remoteStatuses(caller, local)
    : [];
  const all = new Map([...local, ...remote].map((known) => [known.id, known]));
  const views = await Promise.all(
    [...all.values()].map(async (known) => unlessGone(caller, await viewOf(caller, known, all), 'if given up')),
  );
  return views.sort((a, b) => (a.startedAt < b.startedAt ? 1 : -1));
}

/** The status of a plan's run whose files are on this machine. */
export async function localRun(caller: Caller, id?: string, canTake?: CanTake): Promise<View<RunStatus>> {
  const view = await localStatus(caller, id, canTake);
  if (isRun(view)) return view;
  throw new Refusal('not_a_run', `${view.id} is a ${view.kind}. Name the run of one plan.`);
}

export async function localStatus(caller: Caller, id?: string, canTake?: CanTake): Promise<View> {
  const view = await statusFor(caller, id, canTake);
  if (isLocal(caller, view)) return view;
  throw new Refusal('other_host', `The files of ${view.id} are on ${view.host}. Run this there.`);
}

export function isLocal({ home }: Caller, { id }: Status): boolean {
  return new RunRecord(home, id).status() !== null;
}

export function isBatchView(view: View): view is BatchView {
  return isBatch(view);
}

async function viewOf(caller: Caller, known: Status, others?: Map<string, Status>): Promise<View> {
  const record = new RunRecord(caller.home, known.id);
  const view: View = {
    live: [],
    stalled: null,
    agents: record.cast(),
    ...withSuccessor(record, upgradeStatus(known)),
  };
  const link = isRun(known) && known.checkpoint && readPublished(record)?.link;
  if (link) view.pullRequest = { number: link.number, url: link.url, state: link.state, mergedInto: link.mergedInto };
  // Its agent may be in the middle of a turn.
  if (known.reason === 'workflow_lost') view.live = record.live();
  if (!isSettled(known) && isLocal(caller, known)) {
    const usage = record.usage();
    view.live = record.live();
    if (usage.inputTokens > view.usage.inputTokens) view.usage = usage;
    view.stalled = startFailureOf(record);
    if (!isAlive(readState(caller.home)?.supervisor))
      view.stalled = 'The worker is not running. To continue, run: improve up';
  }
  if (!isBatch(view)) return view;

  const started = await Promise.all(view.entries.map((entry) => runOf(caller, entry, others)));
  const runs = await Promise.all(
    started.map((run) =>
      'id' in run && run.followedBy
        ? (viewOf(caller, Change.of(caller.home, run).current) as Promise<View<RunStatus>>)
        : run,
    ),
  );
  const paidFor = started.flatMap((run, index) => ('usage' in run && view.entries[index]?.own ? [run.usage] : []));
  const batch: BatchView = { ...view, runs, usage: sumUsage(paidFor) };
  return batch;
}

/** Finding out takes git, so of many runs only those are asked about whose unmerged work `clean` has removed. */
async function unlessGone({ home, env }: Caller, view: View, when?: 'if given up'): Promise<View> {
  if (!isRun(view) || !view.checkpoint || view.followedBy || view.phase !== 'finished') return view;
  const record = new RunRecord(home, view.id);
  const wasGivenUp = ['unmerged', 'uncommitted'].includes(String(record.cleanedAs()));
  if (!wasGivenUp && (when || entryAt(join(view.repository, '.git/refs/heads', view.branch)))) return view;
  const repository = entryAt(record.path()) && (await findRepository(view.repository, env));
  const head = repository?.root === view.repository && (await findCommit(repository, 'HEAD'));
  if (!head) return view;
  const [{ Target }, { isGone }] = await Promise.all([
    import('../work/change/target.js'),
    import('../work/change/removal.js'),
  ]);
  const target = new Target(Changes.in(home, view.repository), repository, head);
  if (!(await isGone(target, target.changes.of(view.id).checkpointOf(view.id)))) return view;
  return asGone(view, !!(await findCommit(repository, view.checkpoint)));
}

async function runOf(caller: Caller, entry: Entry, others?: Map<string, Status>): Promise<BatchView['runs'][number]> {
  const { plan, run, state, reason, checkpoint } = entry;
  if (state === 'pending' || state === 'skipped') {
    return {
      plan,
      outcome: state === 'skipped' ? 'SKIPPED' : null,
      reason,
      checkpoint,
      earlier: ['already_checkpointed', 'already_attempted', 'checkpoint_gone'].includes(String(reason)) ? run : null,
    };
  }
  const listed = others?.get(run);
  const view = await (listed ? viewOf(caller, listed) : statusFor(caller, run)).catch(() => null);
  if (view && isRun(view)) return (await unlessGone(caller, view, 'if given up')) as View<RunStatus>;
  // On another host, a run is known only once its workflow has opened.
  if (state === 'working') return { plan, outcome: null, reason: null, checkpoint, earlier: null };
  return { plan, outcome: 'SKIPPED', reason: 'record_unavailable', checkpoint, earlier: run };
}
