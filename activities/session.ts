import { ApplicationFailure } from '@temporalio/common';
import { messageOf, Refusal } from '../src/base/errors.js';
import { countOf, oneLine } from '../src/base/text/plain.js';
import { notify } from '../src/engine/notify.js';
import { closeRun } from '../src/features/execute/close.js';
import { admitLandingAfter } from '../src/features/land/after-work.js';
import type { SteeringMove } from '../src/model/messages.js';
import type { Status, Stop } from '../src/model/status/common.js';
import { tokensSpent } from '../src/model/usage.js';
import { noteAnswer } from '../src/system/store/approvals.js';
import { isOwnersMark } from '../src/system/store/marks.js';
import { RunRecord } from '../src/system/store/records.js';
import { applyStaged } from '../src/system/store/staged.js';
import { currentContext, currentId, type Dependencies } from './dependencies.js';
import { UNMARKED } from './marks.js';

/** The moves that end a wait for an approval. */
const ANSWERS_TO_APPROVAL: SteeringMove[] = ['approve', 'reject', 'revise'];

/** What every kind of workflow needs. */
export function createSessionActivities(dependencies: Dependencies) {
  const record = (): RunRecord => new RunRecord(dependencies.home, currentId());
  return {
    async recordStatus(status: Status): Promise<void> {
      try {
        const before = record().statusIfWhole();
        record().update(status);
        if (isNews(status, before)) dependencies.log(describeNews(status));
      } catch (error) {
        // People and batches read the record, so a write is tried until it is made. Only a damaged record is hopeless.
        throw error instanceof Refusal ? error : ApplicationFailure.retryable(messageOf(error), 'RecordNotWritten');
      }
    },
    /** Comes just before a move is taken, in the wait that began at `revision`. Returns why it must not be, or null. */
    async admitMove(move: SteeringMove, revision: number, mark: string | null): Promise<string | null> {
      const wait = { move, revision: Number(revision) };
      const isOwners = isOwnersMark(record(), mark, wait);
      if (dependencies.needsMark && !isOwners) return UNMARKED;
      if (ANSWERS_TO_APPROVAL.includes(move)) noteAnswer(record(), wait.revision, isOwners && move === 'approve');
      return null;
    },
    applyStaged: async (name: string) => applyStaged(record(), name),
    notify: (status: Status) => notify(currentContext(dependencies), status),
    admitLandingAfter: () => admitLandingAfter(currentContext(dependencies)),
    release: (ending: Stop) => closeRun(currentContext(dependencies), ending),
  };
}

function isNews({ phase, revision }: Status, before: Status | null): boolean {
  const isChange = !!before && revision > before.revision && phase !== before.phase;
  return isChange && (before.phase === 'queued' || phase === 'waiting' || phase === 'finished');
}

function describeNews({ id, kind, repository, phase, outcome, reason, usage }: Status): string {
  const event = outcome
    ? `${phase} ${outcome}${reason ? ` (${reason})` : ''}, ${countOf(tokensSpent(usage), 'token')}`
    : 'started';
  return oneLine(`${kind} ${id} in ${repository}: ${event}`, 1000);
}
