import type { AuditRequest } from '../../client/advisor/start.js';
import { type AdvisorFlags, followAdvisor, requestFrom } from '../advising.js';
import type { Answer, Call } from '../command.js';

export default async function audit(call: Call<AdvisorFlags & AuditRequest>): Promise<Answer> {
  return followAdvisor(call, await call.improve.audit({ ...requestFrom(call), audit: call.args }));
}
