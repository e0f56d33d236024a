import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';
import { followRun } from '../following.js';
import { type AdvisorFlags, requestFrom } from '../planning-flags.js';

export default async function plan(call: Call<AdvisorFlags>): Promise<Answer> {
  const description = textOrFile(call.args.join(' ') || ' ');
  return followRun(call, await call.improve.plan({ ...requestFrom(call), description }));
}
