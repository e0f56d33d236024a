import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';
import { type PlanningFlags, requestFrom } from '../planning-flags.js';

export default async function reviewPlan(call: Call<PlanningFlags>): Promise<Answer> {
  return followRun(call, await call.improve.reviewPlan({ ...requestFrom(call), plans: call.args }));
}
