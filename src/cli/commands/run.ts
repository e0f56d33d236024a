import type { LoopRequest } from '../../client/planning/start.js';
import type { Grant } from '../../model/options.js';
import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';
import { type PlanningFlags, requestFrom } from '../planning-flags.js';

export default async function run(call: Call<PlanningFlags & LoopRequest & { grant?: Grant[] }>): Promise<Answer> {
  const { grant, hold, ...request } = requestFrom(call);
  const loop = { ...request, audit: call.args, grants: grant, hold: call.coordinator || hold };
  return followRun(call, await call.improve.auditAndExecute(loop));
}
