import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { listOf, shellWord } from '../../base/text/plain.js';
import { openProject } from '../../engine/project.js';
import { lastThreadOf } from '../../engine/turn.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import { hasReached } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import { changedPaths } from '../../system/git/diff.js';
import { findCommit, treeOf } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { ExistingWork, PlanSpec } from '../execute/draft.js';
import { requestsOf } from '../execute/earlier-reviews.js';
import type { Checkpointed } from '../execute/earlier-runs.js';
import { lastCheckpointed, lineageOf } from '../execute/lineage.js';
import { acceptedPathsOf, describeChanges, type FollowUp, redraft } from './follow-up.js';
import { applyWaivers } from './waivers.js';
import { workLeftBy } from './work.js';

/** A run that builds on the last checkpoint with this request. If the request has been tried there, that run. */
export async function draftAmendment(
  { home, env }: { home: Home; env: Env },
  earlier: RunStatus,
  request: string,
  options: OwnerOptions,
): Promise<FollowUp | RunStatus> {
  const record = new RunRecord(home, earlier.id);
  const source = lastCheckpointed(record);
  if (!source) throw withoutCheckpoint(earlier);
  const { checkpoint } = source.status() as Checkpointed;
  const before = source.spec<PlanSpec>();
  const project = await openProject(home, earlier.repository, env, before.base);
  const { repository } = project;
  if (!(await findCommit(repository, checkpoint)))
    throw new Refusal(
      'refused',
      `The checkpoint of ${source.id} no longer exists. Execute its plan again with --again.`,
    );

  const draft = await redraft(project, before, options);
  const tried = triedBefore(record, source, request, draft.hash);
  if (tried) return tried;

  const tree = await treeOf(repository, checkpoint);
  const found = (await workLeftBy(record, earlier, repository)) ?? { head: checkpoint, tree, uncaptured: [] };
  const left = await changedPaths(repository, tree, found.tree);
  if (found.head !== checkpoint || (left.length && earlier.checkpoint)) {
    const what = found.head === checkpoint ? `has edits to ${listOf(left)}` : 'has commits that are not its checkpoint';
    const undo = `git -C ${shellWord(earlier.worktree)} reset --hard ${checkpoint.slice(0, 12)}`;
    const choices = `To have them checked first, run: ${commandFor('recheck', earlier.id)}\nTo drop them, run: ${undo}`;
    throw new Refusal('refused', `The worktree of ${earlier.id} ${what}, and an amendment would lose them. ${choices}`);
  }

  const { gates, waivers } = applyWaivers(draft.gates, before.existing?.waivers ?? []);
  const existing: ExistingWork = {
    ...{ command: 'amend', follows: earlier.id, tree, parent: checkpoint, tip: checkpoint, waivers },
    requests: [...requestsOf(source, before, '2'), request],
    acceptedPaths: acceptedPathsOf(source, before),
    thread: await executorThread(record, draft.hash),
  };
  const setAside = `What ${earlier.id} left in ${listOf(left)} is set aside. Git has it as tree ${found.tree.slice(0, 12)}.`;
  const sinceThen = [...describeChanges(before, draft), ...(left.length ? [setAside] : [])];
  return { project, earlier, source, spec: { ...draft, gates, existing }, found, sinceThen };
}

export function isAmendmentFor(record: RunRecord, request: string): boolean {
  const { existing } = record.spec<PlanSpec>();
  return existing?.command === 'amend' && existing.requests.at(-1) === request;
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
  const rule = reason === 'round_cap' ? ', and no executor goes on with work that both rounds have turned down' : '';
  const fix = `Finish the work in ${worktree}, then run: ${commandFor('recheck', id)}`;
  return new Refusal('refused', `${id} has no checkpoint to amend${rule}. ${fix}`);
}
