import { Refusal } from '../../base/errors.js';
import type { AmendOptions } from '../../client/follow-up.js';
import type { Answer, Call } from '../command.js';
import type { FollowFlags } from '../following.js';
import { followRun } from '../following.js';

export default async function answer(
  call: Call<FollowFlags & Pick<AmendOptions, 'budget' | 'hold' | 'unattended'>>,
): Promise<Answer> {
  const [id = '', text = ''] = call.args;
  const { detach: _, ...options } = call.options;
  // An agent that answered another would have as many turns as it liked, and would speak as the owner.
  if (call.coordinator && (await call.improve.status(id)).phase === 'finished') {
    throw new Refusal('refused', 'That question is for a person to answer. Ask them to run: improve answer ID TEXT');
  }
  return followRun(call, await call.improve.answer(id, text, options));
}
