import { Refusal } from '../../base/errors.js';
import { listOf } from '../../base/text/plain.js';
import type { Requester } from '../../engine/project.js';
import { continuing, openProject } from '../../engine/project.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import { hasReached } from '../../model/status/common.js';
import { nextCommand } from '../../model/status/next-steps.js';
import type { RunStatus } from '../../model/status/run.js';
import { EDITED_BY_HAND } from '../../model/status/run.js';
import { lastPinned } from '../../system/git/candidate.js';
import { changedPaths } from '../../system/git/diff.js';
import type { RunRecord } from '../../system/store/records.js';
import { Change } from '../../work/change/change.js';
import { requestsOf } from '../../work/change/earlier-reviews.js';
import type { ExistingWork, PlanSpec } from '../../work/run/spec.js';
import { waiversOf } from '../../work/run/spec.js';
import { applyWaivers } from '../../work/run/waivers.js';
import { executorThread, refuseToLoseHiddenWork } from './amend.js';
import type { FollowUp } from './follow-up.js';
import { acceptedPathsOf, describeChanges, redraft } from './follow-up.js';
import { lastObjections } from './recheck.js';
import { workLeftBy } from './work.js';

/** The run whose executor's question is still open, if there is one. A later run that never got to work leaves it so. */
export function openQuestionOf(change: Change): RunStatus | undefined {
  const last = change.runs.findLast((run) => run.command !== 'answer' || hasReached(run, 'executing'));
  return last?.reason === 'executor_stopped' ? last : undefined;
}

/** An amendment from a stopped worktree. It has the rounds that were left, so a question is no way to a third. */
export async function draftAnswer(
  caller: Requester,
  earlier: RunStatus,
  answer: string,
  options: OwnerOptions,
): Promise<FollowUp> {
  const change = Change.of(caller.home, earlier);
  const stopped = openQuestionOf(change);
  if (!stopped) {
    const next = nextCommand(earlier) ?? (earlier.checkpoint && `${commandFor('amend', earlier.id)} "WHAT TO CHANGE"`);
    throw new Refusal(
      'refused',
      `The executor of ${earlier.id} has asked nothing.${next ? ` To continue, run: ${next}` : ''}`,
    );
  }
  const source = change.recordOf(stopped);
  const before = change.specOf(stopped);
  const project = await openProject(continuing(caller, before), earlier.repository, before.base);
  const found = await workLeftBy(change.recordOf(earlier), earlier, project.repository);
  const parent = before.existing?.parent ?? before.base;
  if (!found)
    throw new Refusal(
      'no_work',
      `${earlier.id} has no branch and no worktree any more. Execute its plan with --again.`,
    );
  if (found.head !== parent || found.uncaptured.length) {
    const what = found.uncaptured.length
      ? `a repository of its own in ${listOf(found.uncaptured)}`
      : 'commits of yours';
    throw new Refusal(
      'refused',
      `The worktree of ${earlier.id} has ${what}. Undo that, or finish the work there and run: ${commandFor('recheck', earlier.id)}`,
    );
  }
  await refuseToLoseHiddenWork(project.repository, change);

  const draft = await redraft(project, before, { ...options, hold: options.hold ?? before.policy.hold });
  const question = stopped.detail ?? '';
  const { gates, waivers } = applyWaivers(draft.gates, waiversOf(before));
  const existing: ExistingWork = {
    ...before.existing,
    ...lastObjections(source, before),
    follows: earlier.id,
    tree: found.tree,
    parent,
    tip: found.tip,
    waivers,
    question,
    requests: [...requestsOf(source, before, '2'), requestFor(question, answer)],
    acceptedPaths: acceptedPathsOf(source, before),
    thread: await executorThread(change, draft.hash),
  };
  const isLastRound = before.policy.isLastRound || stopped.rounds.length > 0;
  const left = await lastPinned(project.repository, source.workName);
  const edited = left ? await changedPaths(project.repository, left, found.tree) : [];
  return {
    project,
    earlier,
    source,
    found,
    spec: {
      ...draft,
      command: 'answer',
      gates,
      existing,
      detachedAt: before.detachedAt,
      policy: { ...draft.policy, isLastRound },
    },
    sinceThen: [...(edited.length ? [`${EDITED_BY_HAND}: ${listOf(edited)}.`] : []), ...describeChanges(before, draft)],
  };
}

export function isAnswerWith(record: RunRecord, answer: string): boolean {
  const { question, requests } = record.spec<PlanSpec>().existing ?? {};
  return question !== undefined && requests?.at(-1) === requestFor(question, answer);
}

/** The owner's own words come first, since a commit quotes only the beginning. */
function requestFor(question: string, answer: string): string {
  return `${answer}\n\n(In answer to the executor, which had stopped and said: ${question})`;
}
