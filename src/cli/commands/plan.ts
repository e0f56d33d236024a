import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';
import { followRun } from '../following.js';
import { type PlanningFlags, requestFrom } from '../planning-flags.js';

export default async function plan(call: Call<PlanningFlags>): Promise<Answer> {
  const description = call.args.length ? textOrFile(call.args.join(' ') || ' ') : undefined;
  return followRun(call, await call.improve.plan({ ...requestFrom(call), description }));
}
