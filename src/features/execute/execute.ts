import { safeText } from '../../base/safe-text.js';
import { digest } from '../../engine/agent.js';
import { blockedIn, describeBlocked } from '../../engine/sandbox/blocked.js';
import { setUp } from '../../engine/setup/set-up.js';
import { captureCandidate, worktreeOf } from '../../engine/worktree.js';
import type { ExecutorReport } from '../../model/replies.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import { capture, putBackLeftOut } from '../../system/git/candidate.js';
import { resetTo, saveNotes, type Worktree } from '../../system/git/worktree.js';
import { saveReport } from '../../work/run/evidence.js';
import type { PlanContext } from '../../work/run/spec.js';
import { executorFor } from './choose-executor.js';
import type { Revision } from './executor.js';
import { keepOnlyTicks } from './own-plan.js';

const MAX_NOTES = 10;
const MAX_QUESTION = 4000;

export interface ExecutorSummary {
  /** Which STOP condition it met, if it stopped. */
  stoppedBecause: string | null;
  /** The first release's turns have none. */
  notes?: string[];
  /** Whether it has answered a pull request's feedback in words, and changed no file. */
  hasOnlyReplied?: boolean;
}

/** One executor turn: the plan itself, or its revision. */
export async function execute(
  context: PlanContext,
  turn: Turn,
  revision: Revision | null,
): Promise<AgentResult<ExecutorSummary>> {
  const worktree = await worktreeOf(context);
  if (!worktree.notes.setUp) await setUpAgain(context, worktree, turn);
  const result = await executorFor(context, turn)(context, { turn, revision, worktree });
  await putBackLeftOut(worktree);
  await keepOnlyTicks(context, worktree);
  // The run may now wait for days, so the unfinished work is pinned.
  if ('failure' in result || result.reply.status === 'STOPPED') await captureCandidate(context);
  return digest(result, async (report, job) => {
    saveReport(context.record, report);
    return {
      stoppedBecause: report.status === 'STOPPED' ? await explainStop(context, report, job) : null,
      hasOnlyReplied: !revision && (await hasOnlyReplied(context, report)),
      notes: report.notes.slice(0, MAX_NOTES).map((note) => safeText(context, note, 400)),
    };
  });
}

async function hasOnlyReplied(context: PlanContext, { replies }: ExecutorReport): Promise<boolean> {
  const { feedback, tree, question } = context.spec.existing ?? {};
  return !!feedback && !question && replies.length > 0 && (await captureCandidate(context)).tree === tree;
}

async function explainStop(context: PlanContext, { stoppedBecause }: ExecutorReport, job: string): Promise<string> {
  const why = safeText(context, stoppedBecause || 'The executor gave no reason.', MAX_QUESTION);
  const blocked = await blockedIn(context, context.record.job(job), why);
  return `${why} ${describeBlocked(context, blocked)}`.trim();
}

/** For a worktree that was deleted and rebuilt. A failure is the executor's to meet: its own work may be the cause. */
async function setUpAgain(context: PlanContext, checkout: Worktree, { key }: Turn): Promise<void> {
  const { tree } = await capture(checkout);
  await resetTo(checkout, tree);
  const request = { key: `${key}-setup`, commands: context.spec.setup, checkout, tree };
  await setUp(context, { ...request, owner: 'executor', isDisposable: false, keepsCache: true });
  saveNotes(checkout, { setUp: true });
}
