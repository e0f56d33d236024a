import { Refusal } from '../../base/errors.js';
import { listOf, shellWord } from '../../base/text/plain.js';
import type { Requester } from '../../engine/project.js';
import { continuing, openProject, type Project } from '../../engine/project.js';
import { lastThreadOf } from '../../engine/turn.js';
import { traitsOf } from '../../model/commands.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import { hasReached } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import { changedPaths } from '../../system/git/diff.js';
import { replayChange } from '../../system/git/merge.js';
import type { Repository } from '../../system/git/repository.js';
import { findCommit, treeOf } from '../../system/git/repository.js';
import { openWorktree } from '../../system/git/worktree.js';
import type { RunRecord } from '../../system/store/records.js';
import type { Checkpoint } from '../../work/change/change.js';
import { Change } from '../../work/change/change.js';
import { requestsOf } from '../../work/change/earlier-reviews.js';
import { describeHandWork, handWorkOn, hiddenWorkIn } from '../../work/change/hand-work.js';
import type { ExistingWork, PlanSpec } from '../../work/run/spec.js';
import { applyWaivers } from '../../work/run/waivers.js';
import { acceptedPathsOf, describeChanges, type FollowUp, planThen, redraft } from './follow-up.js';
import { workLeftBy } from './work.js';

/** A run that builds on the last checkpoint with this request. If the request has been tried there, that run. */
export async function draftAmendment(
  caller: Requester,
  earlier: RunStatus,
  request: string,
  options: OwnerOptions,
): Promise<FollowUp | RunStatus> {
  const start = await startFrom(caller, earlier, { options });
  return triedBefore(start.checkpoint, request, start.draft.hash) ?? amendmentOf(start, earlier, request);
}

/** A run that deals with what checks and reviewers say of the last checkpoint's pull request. */
export async function draftResponse(
  caller: Requester,
  earlier: RunStatus,
  request: string,
  feedback: string,
): Promise<FollowUp> {
  // Nobody is there, and the user's checkout may hold another branch's plan by now.
  const start = await startFrom(caller, earlier, { options: { unattended: true }, keepsPlan: true });
  return amendmentOf(start, earlier, request, { feedback });
}

/** A run that starts from `onto` with the last checkpoint's change laid on it, conflicts and all. */
export async function draftResolution(
  caller: Requester,
  earlier: RunStatus,
  { from, onto }: { from: string; onto: string },
  { isByWatcher = false } = {},
): Promise<FollowUp> {
  const start = await startFrom(caller, earlier, {
    base: onto,
    keepsPlan: isByWatcher,
    options: { unattended: isByWatcher },
  });
  const { tree, conflicts } = await replayChange(start.project.repository, { from, to: start.checkpoint.commit }, onto);
  const request = `Carry the change over to a newer base, with which it conflicted in ${listOf(conflicts ?? [])}.`;
  // The branch keeps its checkpoint until the resolution has one.
  const detached = { ...start, draft: { ...start.draft, detachedAt: onto } };
  return amendmentOf(detached, earlier, request, {
    tree,
    parent: onto,
    conflicts: conflicts ?? [],
    conflictedTree: tree,
  });
}

interface Start {
  project: Project;
  checkpoint: Checkpoint;
  /** The spec of that checkpoint's run. */
  before: PlanSpec;
  draft: PlanSpec;
}

async function startFrom(
  caller: Requester,
  earlier: RunStatus,
  { options = {}, base, keepsPlan }: { options?: OwnerOptions; base?: string; keepsPlan?: boolean },
): Promise<Start> {
  const change = Change.of(caller.home, earlier);
  const checkpoint = change.standing;
  if (!checkpoint) throw withoutCheckpoint(earlier);
  const before = change.specOf(checkpoint.run);
  const project = await openProject(continuing(caller, before), earlier.repository, base ?? before.base);
  if (!(await findCommit(project.repository, checkpoint.commit))) {
    throw new Refusal(
      'refused',
      `The checkpoint of ${checkpoint.run.id} no longer exists. Execute its plan again with --again.`,
    );
  }
  const draft = await redraft(project, before, options, keepsPlan ? planThen(project, before) : undefined);
  return { project, checkpoint, before, draft };
}

async function amendmentOf(
  { project, checkpoint, before, draft }: Start,
  earlier: RunStatus,
  request: string,
  particular: Partial<ExistingWork> = {},
): Promise<FollowUp> {
  const { repository } = project;
  const { change, commit } = checkpoint;
  const source = change.recordOf(checkpoint.run);
  const tree = await treeOf(repository, commit);
  const found = (await workLeftBy(change.recordOf(earlier), earlier, repository)) ?? {
    head: commit,
    tree,
    uncaptured: [],
  };
  await refuseToLoseWork(repository, checkpoint);

  const { gates, waivers } = applyWaivers(draft.gates, before.existing?.waivers ?? []);
  const existing: ExistingWork = {
    follows: earlier.id,
    tree,
    parent: commit,
    tip: commit,
    waivers,
    requests: [...requestsOf(source, before, '2'), request],
    acceptedPaths: acceptedPathsOf(source, before),
    thread: await executorThread(change, draft.hash),
    ...particular,
  };
  const left = await changedPaths(repository, tree, found.tree);
  const setAside = `What ${earlier.id} left in ${listOf(left)} is set aside. Git has it as tree ${found.tree.slice(0, 12)}.`;
  const sinceThen = [...describeChanges(before, draft), ...(left.length ? [setAside] : [])];
  return { project, earlier, source, spec: { ...draft, command: 'amend', gates, existing }, found, sinceThen };
}

/** An amendment resets the worktree to the checkpoint. */
async function refuseToLoseWork(repository: Repository, checkpoint: Checkpoint): Promise<void> {
  const { change, commit } = checkpoint;
  const { id, worktree: path } = change.latest;
  const refuse = (what: string, fix: string): never => {
    throw new Refusal('refused', `The worktree of ${id} has ${what}, and an amendment would lose that. ${fix}`);
  };
  const work = await handWorkOn(repository, checkpoint);
  if (work.nested.length)
    refuse(`a repository or an edited submodule in ${listOf(work.nested)}`, `Move it out of ${path} first.`);
  const byHand = describeHandWork(work);
  if (byHand) {
    const git = `git -C ${shellWord(path)}`;
    const undo = `${git} reset --hard ${commit.slice(0, 12)} && ${git} clean -fd`;
    refuse(byHand, `To have it checked first, run: ${commandFor('recheck', id)}\nTo drop it, run: ${undo}`);
  }
  await refuseToLoseHiddenWork(repository, change);
}

export async function refuseToLoseHiddenWork(repository: Repository, change: Change): Promise<void> {
  const { id, worktree: path } = change.latest;
  const worktree = await openWorktree(repository, path);
  const { leftOut = [], others = [] } = worktree ? await hiddenWorkIn(worktree, change.recordOf(change.latest)) : {};
  if (!leftOut.length && !others.length) return;
  const fix = `Save them elsewhere, and undo them in ${path}.`;
  throw new Refusal(
    'refused',
    `The worktree of ${id} has edits to ${listOf([...leftOut, ...others])}, which would be lost. ${fix}`,
  );
}

export function isAmendmentFor(record: RunRecord, request: string): boolean {
  const spec = record.spec<PlanSpec>();
  return traitsOf(spec).takesRequest && spec.existing?.requests.at(-1) === request;
}

/** The run that made the last checkpoint with this request, or that paid to try it there. */
function triedBefore({ change, run: standing }: Checkpoint, request: string, hash: string): RunStatus | undefined {
  const wasPaidFor = (run: RunStatus): boolean =>
    !!run.checkpoint || (run.plan.hash === hash && run.outcome !== 'CANCELLED' && hasReached(run, 'executing'));
  return change.runs
    .slice(change.runs.indexOf(standing))
    .findLast((run) => isAmendmentFor(change.recordOf(run), request) && wasPaidFor(run));
}

export async function executorThread(change: Change, hash: string): Promise<ExistingWork['thread']> {
  for (const record of change.records) {
    const id = await lastThreadOf(record, 'executor');
    if (id) return { id, hasOldPlan: record.spec<PlanSpec>().hash !== hash };
  }
  return undefined;
}

function withoutCheckpoint({ id, worktree, reason }: RunStatus): Refusal {
  const rule = reason === 'round_cap' ? ', and no executor continues work that both rounds have turned down' : '';
  const fix =
    reason === 'executor_stopped'
      ? `To answer its executor, run: ${commandFor('answer', id)}`
      : `Finish the work in ${worktree}, then run: ${commandFor('recheck', id)}`;
  return new Refusal('refused', `${id} has no checkpoint to amend${rule}. ${fix}`);
}
