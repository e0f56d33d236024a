import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { listOf, oneLine } from '../../base/text/plain.js';
import type { Requester } from '../../engine/project.js';
import { continuing, openProject } from '../../engine/project.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import { EDITED_BY_HAND, ROUND_NAMES, type RunStatus } from '../../model/status/run.js';
import { changedPaths } from '../../system/git/diff.js';
import { mergeBase } from '../../system/git/history.js';
import { mergeCommits } from '../../system/git/merge.js';
import { isAncestor, openRepository, type Repository, requireCommit } from '../../system/git/repository.js';
import { openWorktree } from '../../system/git/worktree.js';
import { RunRecord } from '../../system/store/records.js';
import { Change } from '../../work/change/change.js';
import { requestsOf, standingObjections } from '../../work/change/earlier-reviews.js';
import { hiddenWorkIn } from '../../work/change/hand-work.js';
import { readEvidence } from '../../work/run/evidence.js';
import { describeObjections, failedScriptsOf } from '../../work/run/objections.js';
import type { ExistingWork, PlanSpec } from '../../work/run/spec.js';
import { applyWaivers, resolveWaivers, type WaiverRequest } from '../../work/run/waivers.js';
import { acceptedPathsOf, describeChanges, type FollowUp, redraft } from './follow-up.js';
import { workLeftBy } from './work.js';

const MAX_NAMED = 10;

/** A run of the worktree as it is, under the plan as it is. If nothing has changed since a checkpoint, that one's run. */
export async function draftRecheck(
  caller: Requester,
  earlier: RunStatus,
  request: WaiverRequest & OwnerOptions & { trustSetup?: boolean },
): Promise<FollowUp | RunStatus> {
  const { home, env } = caller;
  const source = new RunRecord(home, earlier.id);
  const before = source.spec<PlanSpec>();
  const repository = await openRepository(earlier.repository, env);
  const found = await workLeftBy(source, earlier, repository);
  if (!found) throw nothingToCheck(earlier, 'has no branch and no worktree');
  const { head, tip, tree } = found;
  const base = await baseFor(repository, before.base, head);
  const changed = await changedPaths(repository, base, tree);
  if (!changed.length)
    throw nothingToCheck(earlier, `holds no change${base === before.base ? '' : ' that your HEAD lacks'}`);

  const project = await openProject(continuing(caller, before), repository.root, base);
  const draft = await redraft(project, before, request);
  if (request.trustSetup) draft.trustedTrees = [...new Set([...(draft.trustedTrees ?? []), tree])];
  const asked = resolveWaivers({ spec: draft, changed, earlier: source }, request, env);
  const { gates, waivers } = applyWaivers(draft.gates, [...(before.existing?.waivers ?? []), ...asked]);
  const requests = requestsOf(source, before, '2');

  const leftOut = await leftOutEdits(repository, source);
  const change = Change.of(home, earlier);
  const { standing } = change;
  const isOnCheckpoint = standing?.base === base && (await isAncestor(repository, standing.commit, head));
  if (standing?.commit === head && tree === standing.run.candidate?.tree) {
    const then = change.specOf(standing.run);
    if (!describeChanges(then, draft).length && isDeepStrictEqual(then.existing?.waivers ?? [], waivers)) {
      if (leftOut)
        throw new Refusal('no_work', `Nothing else has changed since the checkpoint of ${standing.run.id}. ${leftOut}`);
      return standing.run;
    }
  }

  const existing: ExistingWork = {
    follows: earlier.id,
    tree,
    tip,
    requests,
    waivers,
    // Other work may stand on the checkpoint already. Commits made by hand were never reviewed, and are replaced.
    parent: isOnCheckpoint ? standing.commit : base,
    acceptedPaths: acceptedPathsOf(source, before),
    ...lastObjections(source, before),
    ...(!earlier.checkpoint && {
      conflicts: before.existing?.conflicts,
      conflictedTree: before.existing?.conflictedTree,
    }),
  };
  const spec: FollowUp['spec'] = {
    ...draft,
    command: 'recheck',
    gates,
    existing,
    detachedAt: head === tip ? undefined : head,
    warnings: leftOut ? [...draft.warnings, leftOut] : draft.warnings,
  };
  refuseIfRejected(source, earlier, spec, env);

  const edited = await changedPaths(repository, earlier.candidate?.tree ?? before.base, tree).catch(() => changed);
  // After a rebase, the new base's files differ too.
  const files = base === before.base ? edited : edited.filter((path) => changed.includes(path));
  const sinceThen = [
    ...(files.length ? [`${earlier.candidate ? EDITED_BY_HAND : 'Not checked before'}: ${listOf(files)}.`] : []),
    ...describeChanges(before, draft),
    ...(request.trustSetup ? ['The owner has had its setup run as their own.'] : []),
    ...(head === existing.parent
      ? []
      : [`A checkpoint will replace the branch's commits, now at ${head.slice(0, 10)}.`]),
  ];
  return { project, earlier, source, spec, found, sinceThen };
}

/** The old base, with whatever of the user's HEAD the work has been rebased onto or merged with since. */
async function baseFor(repository: Repository, old: string, head: string): Promise<string> {
  const shared = await mergeBase(repository, head, await requireCommit(repository));
  if (!shared) return old;
  if (!(await isAncestor(repository, old, head))) return shared;
  const both = await mergeCommits(repository, [old, shared]);
  return 'commit' in both ? both.commit : shared;
}

async function leftOutEdits(repository: Repository, record: RunRecord): Promise<string | null> {
  const worktree = await openWorktree(repository, record.worktree(repository.root));
  const paths = worktree ? (await hiddenWorkIn(worktree, record)).leftOut : [];
  const fix = `It stays there. The plan is read from ${repository.root}, so make it there.`;
  return paths.length ? `Your edit of ${listOf(paths)} in the worktree is not part of the change. ${fix}` : null;
}

export function lastObjections(
  record: RunRecord,
  { existing }: PlanSpec,
): Pick<ExistingWork, 'objections' | 'scripts'> {
  const reviewed = ROUND_NAMES.findLast((round) => readEvidence(record, round, 'critic'));
  if (!reviewed) return { objections: existing?.objections, scripts: existing?.scripts };
  const scripts = failedScriptsOf(record, reviewed).map((script) => ({
    ...script,
    id: `${script.id} of ${record.id}`,
  }));
  return { objections: describeObjections(record, reviewed), scripts };
}

function refuseIfRejected(source: RunRecord, { id, worktree }: RunStatus, spec: FollowUp['spec'], env: Env): void {
  const objections = standingObjections(source, { ...spec.existing, spec });
  if (!objections) return;
  const named = objections
    .slice(0, MAX_NAMED)
    .map((one) => `\n  ${one.id ?? ''} (${one.source}): ${oneLine(one.problem)}`);
  const message = [
    `This very tree has been rejected under this plan, and no reviewer is asked twice.${named.join('')}`,
    `Fix that in ${worktree}, or change the plan. Then run: ${commandFor('recheck', id)}`,
    'To overrule the review, give --waive for each of its objections, and --reason.',
  ];
  throw new Refusal('already_rejected', safeText({ env, repository: spec.repository }, message.join('\n'), 5000));
}

function nothingToCheck({ id, checkpoint, plan }: RunStatus, state: string): Refusal {
  const next = checkpoint
    ? `To have the executor change it, run: ${commandFor('amend', id)} "WHAT TO CHANGE"`
    : `Do the work in its worktree first, or execute ${plan.id} again with --again.`;
  return new Refusal('no_work', `${id} ${state}, so there is nothing to check. ${next}`);
}
