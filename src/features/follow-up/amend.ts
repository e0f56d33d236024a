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
import { gateFrom } from '../../plan/gates/declared.js';
import { changedPaths } from '../../system/git/diff.js';
import { replayChange } from '../../system/git/merge.js';
import { findCommit, treeOf } from '../../system/git/repository.js';
import { RunRecord } from '../../system/store/records.js';
import { requestsOf } from '../../work/change/earlier-reviews.js';
import type { Checkpointed } from '../../work/change/earlier-runs.js';
import { lastCheckpointed, lineageOf } from '../../work/change/lineage.js';
import type { ExistingWork, PlanSpec } from '../../work/run/spec.js';
import { applyWaivers } from '../../work/run/waivers.js';
import { acceptedPathsOf, describeChanges, type FollowUp, redraft } from './follow-up.js';
import { workLeftBy } from './work.js';

/** A run that builds on the last checkpoint with this request. If the request has been tried there, that run. */
export async function draftAmendment(
  caller: Requester,
  earlier: RunStatus,
  request: string,
  options: OwnerOptions,
): Promise<FollowUp | RunStatus> {
  const start = await startFrom(caller, earlier, options);
  const record = new RunRecord(caller.home, earlier.id);
  return triedBefore(record, start.source, request, start.draft.hash) ?? amendmentOf(start, earlier, request);
}

/** A run that deals with what checks and reviewers say of the last checkpoint's pull request. */
export async function draftAnswer(
  caller: Requester,
  earlier: RunStatus,
  request: string,
  feedback: string,
): Promise<FollowUp> {
  return amendmentOf(await startFrom(caller, earlier, { unattended: true }), earlier, request, { feedback });
}

/** A run that starts from `onto` with the last checkpoint's change laid on it, conflicts and all. */
export async function draftResolution(
  caller: Requester,
  earlier: RunStatus,
  { from, onto }: { from: string; onto: string },
): Promise<FollowUp> {
  const start = await startFrom(caller, earlier, {}, onto);
  const { project, checkpoint, draft } = start;
  const replay = await replayChange(project.repository, from, checkpoint, onto);
  const conflicts = replay.conflicts ?? [];
  const request = `Carry the change over to a newer base, with which it conflicted in ${listOf(conflicts)}.`;
  const noMarker = gateFrom({ run: `git grep -n -F '>>>>>>> ${checkpoint}'`, expect: 'nothing' });
  const resolving = { ...start, draft: { ...draft, gates: [...draft.gates, noMarker] } };
  return amendmentOf(resolving, earlier, request, { tree: replay.tree, parent: onto, tip: onto, conflicts });
}

interface Start {
  project: Project;
  /** The run that made the last checkpoint, and its spec. */
  source: RunRecord;
  before: PlanSpec;
  checkpoint: string;
  draft: PlanSpec;
}

async function startFrom(caller: Requester, earlier: RunStatus, options: OwnerOptions, base?: string): Promise<Start> {
  const source = lastCheckpointed(new RunRecord(caller.home, earlier.id));
  if (!source) throw withoutCheckpoint(earlier);
  const { checkpoint } = source.status() as Checkpointed;
  const before = source.spec<PlanSpec>();
  const project = await openProject(continuing(caller, before), earlier.repository, base ?? before.base);
  if (!(await findCommit(project.repository, checkpoint)))
    throw new Refusal(
      'refused',
      `The checkpoint of ${source.id} no longer exists. Execute its plan again with --again.`,
    );
  return { project, source, before, checkpoint, draft: await redraft(project, before, options) };
}

async function amendmentOf(
  { project, source, before, checkpoint, draft }: Start,
  earlier: RunStatus,
  request: string,
  particular: Partial<ExistingWork> = {},
): Promise<FollowUp> {
  const { home, repository } = project;
  const record = new RunRecord(home, earlier.id);
  const tree = await treeOf(repository, checkpoint);
  const found = (await workLeftBy(record, earlier, repository)) ?? { head: checkpoint, tree, uncaptured: [] };
  // A resolution that failed has left the branch on its own base.
  const expected = earlier.checkpoint ?? (record.spec<PlanSpec>().existing?.conflicts ? earlier.base : checkpoint);
  const left = await changedPaths(repository, tree, found.tree);
  const hasCommits = found.head !== expected && found.head !== checkpoint;
  if (hasCommits || (left.length && earlier.checkpoint)) {
    const what = hasCommits ? 'has commits that are not its checkpoint' : `has edits to ${listOf(left)}`;
    const undo = `git -C ${shellWord(earlier.worktree)} reset --hard ${checkpoint.slice(0, 12)}`;
    const choices = `To have them checked first, run: ${commandFor('recheck', earlier.id)}\nTo drop them, run: ${undo}`;
    throw new Refusal('refused', `The worktree of ${earlier.id} ${what}, and an amendment would lose them. ${choices}`);
  }

  const { gates, waivers } = applyWaivers(draft.gates, before.existing?.waivers ?? []);
  const existing: ExistingWork = {
    follows: earlier.id,
    tree,
    parent: checkpoint,
    tip: checkpoint,
    waivers,
    requests: [...requestsOf(source, before, '2'), request],
    acceptedPaths: acceptedPathsOf(source, before),
    thread: await executorThread(record, draft.hash),
    ...particular,
  };
  const setAside = `What ${earlier.id} left in ${listOf(left)} is set aside. Git has it as tree ${found.tree.slice(0, 12)}.`;
  const sinceThen = [...describeChanges(before, draft), ...(left.length ? [setAside] : [])];
  return { project, earlier, source, spec: { ...draft, command: 'amend', gates, existing }, found, sinceThen };
}

export function isAmendmentFor(record: RunRecord, request: string): boolean {
  const spec = record.spec<PlanSpec>();
  return traitsOf(spec).takesRequest && spec.existing?.requests.at(-1) === request;
}

/** The run that made the last checkpoint with this request, or that paid to try it there. */
function triedBefore(latest: RunRecord, source: RunRecord, request: string, hash: string): RunStatus | undefined {
  const lineage = lineageOf(latest);
  return lineage
    .slice(0, lineage.findIndex(({ id }) => id === source.id) + 1)
    .filter((record) => isAmendmentFor(record, request))
    .map((record) => record.status() as RunStatus)
    .find(
      (run) =>
        run.checkpoint || (run.plan.hash === hash && run.outcome !== 'CANCELLED' && hasReached(run, 'executing')),
    );
}

async function executorThread(latest: RunRecord, hash: string): Promise<ExistingWork['thread']> {
  for (const record of lineageOf(latest)) {
    const id = await lastThreadOf(record, 'executor');
    if (id) return { id, hasOldPlan: record.spec<PlanSpec>().hash !== hash };
  }
  return undefined;
}

function withoutCheckpoint({ id, worktree, reason }: RunStatus): Refusal {
  const rule = reason === 'round_cap' ? ', and no executor continues work that both rounds have turned down' : '';
  const fix = `Finish the work in ${worktree}, then run: ${commandFor('recheck', id)}`;
  return new Refusal('refused', `${id} has no checkpoint to amend${rule}. ${fix}`);
}
