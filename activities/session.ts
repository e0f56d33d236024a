import { notify } from '../src/engine/notify.js';
import { release } from '../src/engine/release.js';
import type { Status, Stop } from '../src/model/status/common.js';
import { RunRecord } from '../src/system/store/records.js';
import { currentContext, currentId, type Dependencies } from './dependencies.js';

/** What every kind of workflow needs. */
export function createSessionActivities(dependencies: Dependencies) {
  return {
    async recordStatus(status: Status): Promise<void> {
      const record = new RunRecord(dependencies.home, currentId());
      const { id, kind, repository, host } = record.status() ?? {};
      if (id && kind && repository && host) record.save({ ...status, id, kind, repository, host });
    },
    notify: (status: Status) => notify(currentContext(dependencies), status),
    release: (ending: Stop) => release(currentContext(dependencies), ending),
  };
}
