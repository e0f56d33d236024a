import { DEFAULT_WAIT_MINUTES } from '../features/planning/choice.js';
import { canPrompt } from './asking.js';
import type { Call } from './command.js';
import type { FollowFlags } from './following.js';

export interface PlanningFlags extends FollowFlags {
  unattended?: boolean;
  wait?: number;
  ask?: boolean;
}

/** The flags as the library takes them. Only here is it known whether someone is at a terminal. */
export function requestFrom<Flags extends PlanningFlags>(call: Call<Flags>): Omit<Flags, 'detach' | 'ask'> {
  const { detach: _, ask, ...request } = call.options;
  const isThere = ask || (canPrompt(call) && !call.options.unattended);
  return { ...request, wait: call.options.wait ?? (isThere ? DEFAULT_WAIT_MINUTES : 0) };
}
