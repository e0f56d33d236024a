import { Refusal } from '../../base/errors.js';
import type { RecheckOptions } from '../../client/index.js';
import type { Answer, Call } from '../command.js';
import { type FollowFlags, followRun } from '../following.js';

export default async function recheck(call: Call<FollowFlags & RecheckOptions>): Promise<Answer> {
  // An agent that fixed and rechecked by turns would have as many rounds as it liked.
  if (call.coordinator)
    throw new Refusal('refused', 'A recheck is for a person to start. Ask them to run: improve recheck ID');
  const { detach: _, ...options } = call.options;
  return followRun(call, await call.improve.recheck(String(call.args[0]), options));
}
