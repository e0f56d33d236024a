// The one rule for "the owner approved": the last wait that asked for an approval was ended by an `approve` with the
// owner's mark. Each such wait gets a file, named for its revision. An empty one means that the owner approved.

import { entryAt, listFolder, writeAtomically } from '../../base/files.js';
import type { RunRecord } from './records.js';

/** Notes how the wait that began at `revision` was ended. */
export function noteAnswer(record: RunRecord, revision: number, isOwnersApproval: boolean): void {
  writeAtomically(fileOf(record, revision), isOwnersApproval ? '' : 'not approved by the owner');
}

export function hasOwnersApproval(record: RunRecord): boolean {
  const revisions = answeredWaits(record);
  return revisions.length > 0 && entryAt(fileOf(record, Math.max(...revisions)))?.size === 0;
}

/** The revisions at which they began. */
export function answeredWaits(record: RunRecord): number[] {
  return listFolder(record.path('approvals')).map(Number).filter(Number.isInteger);
}

function fileOf(record: RunRecord, revision: number): string {
  return record.path('approvals', String(revision));
}
