import type { RecheckOptions } from '../../client/index.js';
import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';

export default async function recheck(call: Call<FollowFlags & RecheckOptions>): Promise<Answer> {
  const { detach: _, hold, ...options } = call.options;
  return followRun(
    call,
    await call.improve.recheck(String(call.args[0]), { ...options, hold: call.coordinator || hold }),
  );
}
