import { type AdvisorFlags, followAdvisor, requestFrom } from '../advising.js';
import type { Answer, Call } from '../command.js';
import { textOrFile } from '../files.js';

export default async function plan(call: Call<AdvisorFlags>): Promise<Answer> {
  const description = textOrFile(call.args.join(' ') || ' ');
  return followAdvisor(call, await call.improve.plan({ ...requestFrom(call), description }));
}
