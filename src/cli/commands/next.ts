import type { Answer, Call } from '../command.js';
import { followRun } from '../following.js';
import { type ExecuteFlags, requestFrom } from './execute.js';

export default async function next(call: Call<ExecuteFlags>): Promise<Answer> {
  const [id = '', checkpoint = '', plan = ''] = call.args;
  return followRun(call, await call.improve.next(id, checkpoint, plan, requestFrom(call)));
}
