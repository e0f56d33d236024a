// Most nights have nothing to do, and their records must not pile up.

import { Refusal } from '../../base/errors.js';
import { remove } from '../../base/files.js';
import { isBatch } from '../../model/status/batch.js';
import type { Status } from '../../model/status/common.js';
import type { Home } from '../../system/store/home.js';
import { listStatuses, RunRecord } from '../../system/store/records.js';
import { firingTime } from './view.js';

const NIGHTS_KEPT = 7;

/** Before the firing `id`: removes the records of earlier nights that started nothing, but for the latest week's. */
export async function forgetIdleNights(home: Home, name: string, id: string): Promise<void> {
  const all = listStatuses(home);
  const nights = all.filter((status) => firingTime(status.id, name));
  // An id serves one run, also once its record is gone.
  if (nights.filter((night) => night.id > id).length >= NIGHTS_KEPT) {
    throw new Refusal('id_taken', `${id} is too late, since later nights have run.`);
  }
  const parents = new Set(all.map(({ parent }) => parent));
  const isIdle = (night: Status): boolean => isBatch(night) && night.phase === 'finished' && !parents.has(night.id);
  for (const night of nights.slice(NIGHTS_KEPT).filter(isIdle)) await remove(new RunRecord(home, night.id).path());
}
