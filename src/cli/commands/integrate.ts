import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';

export default async function integrate(call: Call<FollowFlags & { base?: string }>): Promise<Answer> {
  return followRun(call, await call.improve.integrate({ ids: call.args, base: call.options.base }));
}
