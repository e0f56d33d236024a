import { ApplicationFailure } from '@temporalio/common';
import { messageOf, Refusal } from '../src/base/errors.js';
import { notify } from '../src/engine/notify.js';
import { closeRun } from '../src/features/execute/close.js';
import { landIfWished } from '../src/features/land/wish.js';
import type { Status, Stop } from '../src/model/status/common.js';
import { RunRecord } from '../src/system/store/records.js';
import { applyStaged } from '../src/system/store/staged.js';
import { currentContext, currentId, type Dependencies } from './dependencies.js';

/** What every kind of workflow needs. */
export function createSessionActivities(dependencies: Dependencies) {
  const record = (): RunRecord => new RunRecord(dependencies.home, currentId());
  return {
    async recordStatus(status: Status): Promise<void> {
      try {
        record().update(status);
      } catch (error) {
        // People and batches read the record, so a write is tried until it is made. Only a damaged record is hopeless.
        throw error instanceof Refusal ? error : ApplicationFailure.retryable(messageOf(error), 'RecordNotWritten');
      }
    },
    applyStaged: async (name: string) => applyStaged(record(), name),
    notify: (status: Status) => notify(currentContext(dependencies), status),
    async release(ending: Stop) {
      const context = currentContext(dependencies);
      // First, since a landing needs the environment that the run is about to forget.
      const wished = await landIfWished(context, ending);
      const closed = await closeRun(context, ending);
      return { ...closed, ...wished, warnings: [...closed.warnings, ...wished.warnings] };
    },
  };
}
