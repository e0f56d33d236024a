// Anyone who reaches Temporal's port can send `approve`. Only the owner's own command also leaves this mark on disk.

import { entryAt, listFolder, writeAtomically } from '../../base/files.js';
import type { RunRecord } from './records.js';

/** `revision` is that of the wait which the approval answers. */
export function noteOwnersApproval(record: RunRecord, revision: number): void {
  writeAtomically(record.path('approvals', String(Number(revision))), '');
}

/** Without a revision: in any of its waits. */
export function hasOwnersApproval(record: RunRecord, revision?: number): boolean {
  if (revision === undefined) return listFolder(record.path('approvals')).length > 0;
  return !!entryAt(record.path('approvals', String(Number(revision))));
}
