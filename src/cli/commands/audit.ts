import type { AuditRequest } from '../../client/advisor/start.js';
import { type AdvisorFlags, requestFrom } from '../advising.js';
import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';

export default async function audit(call: Call<AdvisorFlags & AuditRequest>): Promise<Answer> {
  return followRun(call, await call.improve.audit({ ...requestFrom(call), audit: call.args }));
}
