import { isOwnersStop } from '../../plan/index-cell.js';
import type { IndexRow } from '../../system/backlog/index-file.js';
import type { Change } from './change.js';

/** Whether the owner's word in its row keeps a change from landing, and from being built on. */
export function isHeldBack(change: Change, row: IndexRow | undefined): boolean {
  if (!row || !isOwnersStop(row.cell)) return false;
  // A word that Improve does not know, and under which the owner had the plan executed, is no stop.
  return row.status !== 'UNKNOWN' || row.cell !== change.specOf(change.first).indexCell;
}
