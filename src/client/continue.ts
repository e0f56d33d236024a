import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../base/errors.js';
import { entryAt } from '../base/files.js';
import type { Project } from '../engine/project.js';
import { continuing, openProject } from '../engine/project.js';
import { admitRun } from '../features/execute/admit.js';
import { admitFollowUp, describeChanges, draftAgain } from '../features/follow-up/follow-up.js';
import { admitBranchReview } from '../features/follow-up/review-branch.js';
import { workLeftBy } from '../features/follow-up/work.js';
import { destinationFor, saveDestination } from '../features/land/after-work.js';
import { traitsOf } from '../model/commands.js';
import { asLost } from '../model/status/lost.js';
import type { RunStatus } from '../model/status/run.js';
import { isRun } from '../model/status/run.js';
import { RunRecord } from '../system/store/records.js';
import { resolveSettings } from '../system/store/settings.js';
import { Change } from '../work/change/change.js';
import { newRunId } from '../work/run/create.js';
import type { PlanSpec } from '../work/run/spec.js';
import type { Caller } from './caller.js';
import type { CanTake } from './ids.js';
import { launch } from './launch.js';
import { isLost } from './lost.js';
import { isLocal, statusFor, type View } from './status.js';
import { cancel, type MoveOptions, move } from './steer.js';

export type ContinueOptions = Pick<MoveOptions, 'budget' | 'grants' | 'refreshEnv'>;

/** Makes whichever of `resume` and `recover` applies. It never approves: otherwise it only returns the status. */
export async function continueRun(caller: Caller, id?: string, options: ContinueOptions = {}): Promise<View> {
  // A batch stands for those of its runs that are at work.
  const canTake: CanTake = ({ kind, phase, parent }) =>
    kind !== 'watch' &&
    (phase === 'waiting' ||
      (phase !== 'finished' && (!parent || new RunRecord(caller.home, parent).status()?.phase === 'finished')));
  const named = await statusFor(caller, id, canTake);
  const view =
    isRun(named) && named.followedBy ? await statusFor(caller, Change.of(caller.home, named).latest.id) : named;
  if (isLocal(caller, view) && (await isLost(caller, view))) {
    throw new Refusal(
      'refused',
      `Temporal has lost the workflow of ${view.id}. To continue, run: ${asLost(view).next}`,
    );
  }
  if (isRun(view) && isLocal(caller, view) && hasNewCommands(caller, view)) return startAgain(caller, view, options);
  const name = view.moves.find((offered) => offered === 'resume' || offered === 'recover');
  return name ? move(caller, view.id, name, options) : view;
}

/** A run keeps the setup and the gates that it started with, so a correction of those takes a new one. */
function hasNewCommands(caller: Caller, run: RunStatus): boolean {
  if (run.reason !== 'environment_preflight_failed') return false;
  const { settings } = new RunRecord(caller.home, run.id).spec<PlanSpec>();
  const now = resolveSettings(run.repository, caller.env);
  return !isDeepStrictEqual([settings.setup, settings.gates], [now.setup, now.gates]);
}

/** Repeats the run's own command, with its flags. */
async function startAgain(caller: Caller, run: RunStatus, { budget, grants }: ContinueOptions): Promise<View> {
  const { home } = caller;
  const spec = new RunRecord(home, run.id).spec<PlanSpec>();
  const project = await openProject(
    continuing(caller, spec),
    run.repository,
    spec.existing ? spec.base : spec.request.base,
  );
  const flags = { ...spec.request, budget: budget ?? spec.request.budget, grants: [...spec.grants, ...(grants ?? [])] };
  // Drafted first, so that a refusal leaves the run as it is.
  // The row says IN PROGRESS for now.
  const draft = { ...(await draftAgain(project, spec, flags)), indexCell: spec.indexCell };
  const earlier = (run.phase === 'finished' ? run : await cancel(caller, run.id)) as RunStatus;
  return launch(caller, project, async () => {
    const next = await admitAgain(project, earlier, draft);
    saveDestination(home, next.id, destinationFor(home, earlier));
    return next;
  });
}

async function admitAgain(project: Project, earlier: RunStatus, draft: PlanSpec): Promise<RunStatus> {
  const { existing, request } = draft;
  const budget = request.budget ?? null;
  if (!existing) return admitRun(project, newRunId(draft, project.repository), draft, request);
  const source = new RunRecord(project.home, earlier.id);
  const found = { head: draft.detachedAt ?? existing.tip, tree: existing.tree, uncaptured: [] };
  if (!traitsOf(draft).commits) {
    return admitBranchReview(
      { project, branch: earlier.branch, against: earlier.against, spec: draft, candidate: found },
      budget,
    );
  }
  const now = await workLeftBy(source, earlier, project.repository);
  // What a person has done in the worktree meanwhile goes along. An amendment that has not reset it yet sets it aside.
  const isCurrent =
    !traitsOf(draft).hasExecutor || (!existing.conflictedTree && !!entryAt(source.path('worktree-reset')));
  const tree = (isCurrent && now?.tree) || existing.tree;
  const spec = { ...draft, existing: { ...existing, follows: earlier.id, tree, tip: now?.tip ?? existing.tip } };
  const sinceThen = [...earlier.sinceThen, ...describeChanges(source.spec(), draft)];
  return admitFollowUp({ project, earlier, source, spec, found: now ?? found, sinceThen }, { budget });
}
