import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';

export default async function watch(call: Call<FollowFlags>): Promise<Answer> {
  return followRun(call, await call.improve.status(call.args[0]));
}
