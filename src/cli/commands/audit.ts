import type { AuditRequest } from '../../client/planning/start.js';
import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';
import { type PlanningFlags, requestFrom } from '../planning-flags.js';

export default async function audit(call: Call<PlanningFlags & AuditRequest>): Promise<Answer> {
  return followRun(call, await call.improve.audit({ ...requestFrom(call), audit: call.args }));
}
