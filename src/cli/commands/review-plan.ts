import { type AdvisorFlags, followAdvisor, requestFrom } from '../advising.js';
import type { Answer, Call } from '../command.js';

export default async function reviewPlan(call: Call<AdvisorFlags>): Promise<Answer> {
  return followAdvisor(call, await call.improve.reviewPlan({ ...requestFrom(call), plans: call.args }));
}
