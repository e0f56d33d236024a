import { continueAsNew, sleep, workflowInfo } from '@temporalio/workflow';
import type { Opened } from '../../activities/opening.js';
import { shellWord } from '../../src/base/text/plain.js';
import { COMMANDS } from '../../src/model/commands.js';
import type { WorkInput } from '../../src/model/inputs.js';
import { WORKFLOW_TYPES } from '../../src/model/inputs.js';
import { commandFor } from '../../src/model/moves.js';
import type { WatchStatus } from '../../src/model/status/landing.js';
import { open } from '../activities.js';
import { isHistoryLong } from '../history.js';
import { hasPatch } from '../patches.js';
import { type Ending, Session } from '../session.js';
import { type Result, runChild } from './children.js';

type Watch = Session<WatchStatus>;

/** While nothing happens, the pause grows to this many times the first. */
const MAX_SLOWDOWN = 10;
/** After this many looks in a row that GitHub has not answered, its owner hears of it. */
const MAX_OUTAGES = 30;

const ENDINGS: Record<'merged' | 'closed' | 'taken over', Ending> = {
  merged: {
    outcome: 'DONE',
    reason: null,
    detail: 'It was merged. Once you have pulled it, "improve reconcile" marks its plan DONE.',
  },
  closed: { outcome: 'BLOCK', reason: 'pull_request_closed', detail: 'It was closed without a merge.' },
  'taken over': {
    outcome: 'CANCELLED',
    reason: 'cancelled',
    detail: 'Another run of its plan has the pull request now.',
  },
};

interface Carried extends Opened<WatchStatus> {
  seconds: number;
  /** The commit that was last seen at its head. */
  head?: string;
  quietLooks?: number;
  /** What its owner was last told of that may pass by itself, such as a cancelled check. */
  trouble?: string;
}

/**
 * Follows one pull request until it is merged or closed. It takes no move, so Temporal's port cannot have it push.
 *
 *   look ── feedback → amend → push and reply ── a conflict → resolve → push ── a new base → push ── nothing → sleep
 */
export async function watchPullRequest(input: WorkInput, carried?: Carried): Promise<WatchStatus> {
  const continued = workflowInfo().continuedFromExecutionRunId ? carried : undefined;
  const opened: Carried = continued ?? (await open(input, (activities, execution) => activities.openWatch(execution)));
  const watch = new Session(opened);
  let { head, quietLooks = 0, trouble } = opened;
  let outages = 0;

  return watch.conclude(async () => {
    if (!continued) watch.enter('watching');
    for (;;) {
      const news = await watch.step('Look at the pull request', (on) => on.lookAtPullRequest());
      outages = 'trouble' in news ? outages + 1 : 0;
      if ('trouble' in news) {
        if (!news.retrySeconds || (outages > MAX_OUTAGES && hasPatch('watch-to-the-end')))
          await askOwner(watch, 'github_unavailable', news.trouble, commandFor('cancel', watch.status.id));
      } else {
        if (news.state !== 'open') return ENDINGS[news.state];
        const { phase, reason, detail } = watch.status;
        const hasPassed = reason === 'github_unavailable' || (detail === trouble && news.needsOwner !== trouble);
        if (phase === 'waiting' && (news.head !== head || hasPassed)) watch.enter('watching');
        const hasWork = !!(news.feedback || news.hasNewBase || news.hasConflict);
        if (news.head !== head || hasWork) quietLooks = 0;
        head = news.head;
        if (news.warnings?.some((warning) => !watch.status.warnings.includes(warning))) {
          watch.warn(news.warnings);
          watch.publish();
        }
        if (news.hasConflict) await resolve(watch);
        else if (hasWork) await act(watch, news.feedback);
        else if (news.needsOwner && watch.status.phase !== 'waiting') {
          trouble = news.needsOwner;
          await askOwner(watch, 'pull_request_stuck', trouble, `gh pr view ${shellWord(watch.status.url)} --web`);
        }
      }
      const pause = opened.seconds * Math.min(MAX_SLOWDOWN, 1 + quietLooks++ / 5);
      await sleep(1000 * Math.max(pause, ('trouble' in news && news.retrySeconds) || 0));
      if (isHistoryLong())
        await continueAsNew<typeof watchPullRequest>(input, {
          ...opened,
          status: watch.status,
          head,
          quietLooks,
          trouble,
        });
    }
  });
}

/** Without feedback, it only pushes the same work on its new base. */
async function act(watch: Watch, feedback: string | null): Promise<void> {
  watch.enter(feedback ? 'amending' : 'publishing');
  const step = watch.status.revision;
  const read = (id: string) => watch.step('See how it has ended', (on) => on.awaitEnd(id));
  const push = (amendment: string | null): Promise<Result> =>
    runChild(watch, {
      type: WORKFLOW_TYPES.landing,
      admit: () => watch.step('Admit a push', (on) => on.startPush(step, amendment)),
      read,
    });
  const amend = async (): Promise<Result> => {
    const amended = await runChild(watch, {
      type: COMMANDS.amend.workflow,
      admit: (budget) => watch.step('Admit an amendment', (on) => on.startAmendment(step, budget)),
      read,
    });
    if (!('id' in amended)) return amended;
    watch.note({ amendments: [...watch.status.amendments, amended.id] });
    watch.enter('publishing');
    return push(amended.id);
  };

  const result = await (feedback ? amend() : push(null));
  if ('id' in result) return watch.enter('watching');
  const { run } = watch.status;
  const byHand = `${commandFor('amend', run)} "WHAT TO CHANGE" && ${commandFor('land', run)} --pr`;
  const detail = `${feedback ?? 'The pull request below it has changed'}. ${result.failure}`;
  await askOwner(watch, 'pull_request_stuck', detail, result.next ?? byHand);
}

async function resolve(watch: Watch): Promise<void> {
  watch.enter('resolving');
  const step = watch.status.revision;
  const result = await runChild(watch, {
    type: WORKFLOW_TYPES.landing,
    admit: (budget) => watch.step('Admit a resolution', (on) => on.startResolving(step, budget)),
    read: (id) => watch.step('See how it has ended', (on) => on.awaitEnd(id)),
  });
  if ('id' in result) return watch.enter('watching');
  const byHand = `${commandFor('land', watch.status.run)} --pr --resolve`;
  await askOwner(watch, 'pull_request_stuck', `It conflicts with its base. ${result.failure}`, result.next ?? byHand);
}

/** It goes on looking meanwhile, so that a merge or a push by hand ends the wait. */
async function askOwner(
  watch: Watch,
  reason: 'github_unavailable' | 'pull_request_stuck',
  detail: string,
  next: string,
): Promise<void> {
  if (reason === 'github_unavailable' && watch.status.phase === 'waiting') return;
  watch.publish({ phase: 'waiting', outcome: 'INCONCLUSIVE', reason, detail, next });
  await watch.notify();
}
