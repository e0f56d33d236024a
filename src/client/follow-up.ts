import * as z from 'zod';
import { Refusal } from '../base/errors.js';
import { redactFor } from '../base/safe-text.js';
import { validate } from '../base/validate.js';
import { draftAmendment, isAmendmentFor } from '../features/follow-up/amend.js';
import { draftAnswer, isAnswerWith } from '../features/follow-up/answer.js';
import { admitFollowUp, type FollowUp } from '../features/follow-up/follow-up.js';
import { draftRecheck } from '../features/follow-up/recheck.js';
import { admitBranchReview, draftBranchReview } from '../features/follow-up/review-branch.js';
import { traitsOf } from '../model/commands.js';
import { commandFor, MAX_FINDINGS_TEXT } from '../model/moves.js';
import { ownerOptions } from '../model/options.js';
import { hasReached } from '../model/status/common.js';
import { isRun, type RunStatus } from '../model/status/run.js';
import { RunRecord } from '../system/store/records.js';
import { Change } from '../work/change/change.js';
import type { Caller } from './caller.js';
import type { CanTake } from './ids.js';
import { launch } from './launch.js';
import { localRun, status, type View } from './status.js';

const shared = ownerOptions.pick({ unattended: true, budget: true, setup: true });
const text = (max: number) => z.string().trim().min(1, 'expected some text').max(max);

const recheckOptions = shared
  .extend({
    hold: ownerOptions.shape.hold,
    /** Gates by their commands, paths outside the scope, and reviewers' findings by their ids. */
    waive: z.array(text(8192)).max(100).default([]),
    reason: text(500).optional(),
    /** Runs setup on this tree as the user's own, with their files, variables and network. */
    trustSetup: z.boolean().optional(),
  })
  .refine(({ waive, reason }) => waive.length > 0 === (reason !== undefined), {
    error: '--waive and --reason go together, since the reason is written into the commit',
  });
const amendOptions = shared.extend(ownerOptions.pick({ hold: true, lane: true, grants: true }).shape);
const reviewRequest = shared.extend({
  /** By default the current one. */
  branch: text(1024).optional(),
  /** What it branched from. By default the repository's default branch. */
  base: ownerOptions.shape.base,
  plan: text(4096).optional(),
});

export type RecheckOptions = z.input<typeof recheckOptions>;
export type AmendOptions = z.input<typeof amendOptions>;
export type ReviewRequest = z.input<typeof reviewRequest>;

/** Checks, reviews and commits a run's worktree as it is now, with no executor. Returns the new run's status at once. */
export async function recheck(caller: Caller, id: string, given: RecheckOptions = {}): Promise<View<RunStatus>> {
  const options = validate(recheckOptions, given, 'recheck');
  return followUp(caller, await latestRun(caller, id, mayBeFollowedUp), options, {
    isTheSame: (open) =>
      !traitsOf(open).hasExecutor && open.phase !== 'waiting' && !options.waive.length && !options.trustSetup,
    mayEnd: waitsWithWork,
    draft: (earlier) => draftRecheck(caller, earlier, options),
  });
}

/** Has the executor make one more change on a run's checkpoint. Returns the new run's status at once. */
export async function amend(
  caller: Caller,
  id: string,
  words: string,
  given: AmendOptions = {},
): Promise<View<RunStatus>> {
  const options = validate(amendOptions, given, 'amend');
  const asked = validate(text(MAX_FINDINGS_TEXT), words, 'The request');
  const canTake: CanTake = (run) => mayBeFollowedUp(run) && isRun(run) && !!(run.checkpoint ?? run.earlierCheckpoint);
  const latest = await latestRun(caller, id, canTake);
  const record = new RunRecord(caller.home, latest.id);
  const request = redactFor({ env: caller.env, root: latest.repository, record }, asked);
  return followUp(caller, latest, options, {
    isTheSame: (run) => isAmendmentFor(new RunRecord(caller.home, run.id), request),
    mayEnd: () => false,
    draft: (earlier) => draftAmendment(caller, earlier, request, options),
  });
}

/** Has an executor that stopped go on, with its thread and its files. Returns the new run's status at once. */
export async function answerExecutor(
  caller: Caller,
  id: string,
  words: string,
  given: AmendOptions = {},
): Promise<View<RunStatus>> {
  const options = validate(amendOptions, given, 'answer');
  const latest = await latestRun(caller, id);
  const record = new RunRecord(caller.home, latest.id);
  const answer = redactFor(
    { env: caller.env, root: latest.repository, record },
    validate(text(MAX_FINDINGS_TEXT), words, 'The answer'),
  );
  return followUp(caller, latest, options, {
    isTheSame: (run) => isAnswerWith(new RunRecord(caller.home, run.id), answer),
    mayEnd: () => false,
    draft: (earlier) => draftAnswer(caller, earlier, answer, options),
  });
}

/** Runs the gates and both reviewers on a person's own branch, and changes nothing. Returns the run's status at once. */
export async function review(caller: Caller, request: ReviewRequest = {}): Promise<View<RunStatus>> {
  const options = validate(reviewRequest, request, 'review');
  const draft = await draftBranchReview(caller, options);
  return launch(caller, draft.project, () => admitBranchReview(draft, options.budget ?? null));
}

interface Rules {
  /** Whether an open run is this very request, which is then attached to. */
  isTheSame: (open: RunStatus) => boolean;
  /** Whether an open run is ended to make way. */
  mayEnd: (open: RunStatus) => boolean;
  /** The new run, or the one that already answers the request. */
  draft: (earlier: RunStatus) => Promise<FollowUp | RunStatus>;
}

async function followUp(
  caller: Caller,
  earlier: RunStatus,
  options: { budget?: number },
  rules: Rules,
): Promise<View<RunStatus>> {
  const viewOf = ({ id }: RunStatus) => status(caller, id) as Promise<View<RunStatus>>;
  const isOpen = earlier.phase !== 'finished';
  if (isOpen && !rules.mayEnd(earlier)) {
    const { isLost, isStillAtWork } = await import('./lost.js');
    const lost = await isLost(caller, earlier);
    if (!lost && rules.isTheSame(earlier)) return viewOf(earlier);
    if (!lost) throw stillOpen(earlier);
    if (isStillAtWork(caller, earlier))
      throw new Refusal(
        'refused',
        `Temporal has lost ${earlier.id}, but its last step is still running. Repeat this when that is done.`,
      );
  }
  // Drafted before an open run is ended, so that a refusal leaves it as it is.
  const draft = await rules.draft(earlier);
  if (!('spec' in draft)) return viewOf(draft);
  if (isOpen) await (await import('./steer.js')).cancel(caller, earlier.id);
  else {
    try {
      return await launch(caller, draft.project, () => admitFollowUp(draft, { budget: options.budget ?? null }));
    } catch (error) {
      // Another command was quicker. It may have been the same one.
      if (!(error instanceof Refusal && new RunRecord(caller.home, earlier.id).successor())) throw error;
    }
  }
  return followUp(caller, await latestRun(caller, earlier.id), options, rules);
}

/** An earlier id leads to the run that has its worktree now. */
async function latestRun(caller: Caller, id: string, canTake?: CanTake): Promise<RunStatus> {
  const named = await localRun(caller, id, canTake);
  if (!traitsOf(named).commits) {
    const fix = `Commit your changes to ${named.branch}, then run: ${commandFor('review', named.branch)}`;
    throw new Refusal('refused', `${named.id} is a review of your own branch, and has no worktree. ${fix}`);
  }
  return Change.of(caller.home, named).latest;
}

const mayBeFollowedUp: CanTake = (run) =>
  isRun(run) &&
  traitsOf(run).commits &&
  !run.followedBy &&
  (run.follows !== null || (hasReached(run, 'executing') && run.diffstat?.files !== 0));

function waitsWithWork({ phase, outcome, follows }: RunStatus): boolean {
  return phase === 'waiting' && (outcome === 'APPROVE' || (outcome === 'STOPPED' && follows !== null));
}

function stillOpen({ id, phase, reason, moves }: RunStatus): Refusal {
  const choices = moves.includes('approve')
    ? `Settle that first: ${moves.map((move) => commandFor(move, id)).join(', or ')}`
    : `To let it go on, run: ${commandFor('continue', id)}\nTo take its work as it is, first run: ${commandFor('cancel', id)}`;
  return new Refusal('refused', `${id} has not ended: it is ${phase}${reason ? ` (${reason})` : ''}. ${choices}`);
}
