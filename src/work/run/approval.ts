import { entryAt } from '../../base/files.js';
import { holdReason } from '../../model/policy.js';
import type { RunStatus } from '../../model/status/run.js';
import { hasOwnersApproval } from '../../system/store/approvals.js';
import type { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from './spec.js';

/** Whether a run's commit waited for an approval, and that came only through Temporal's port. */
export function isApprovedByAnother(record: RunRecord): boolean {
  const wasHeld = holdReason(record.spec<PlanSpec>().policy, record.status<RunStatus>()?.proof ?? null) !== null;
  return (wasHeld || !!entryAt(record.path('checkpoint-failed'))) && !hasOwnersApproval(record);
}
