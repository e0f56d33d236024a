import type { Status } from '../model/status/common.js';
import { isPlanning } from '../model/status/planning.js';
import { isRun } from '../model/status/run.js';
import type { Caller } from './caller.js';
import type { AmendOptions } from './follow-up.js';
import type { View } from './status.js';
import { statusFor } from './status.js';
import { move } from './steer.js';

/** Answers whoever has asked: a workflow that waits, an executor that stopped, or a planner. The last two go on as new work. */
export async function answer(caller: Caller, id: string, text: string, options: AmendOptions = {}): Promise<View> {
  const view = await statusFor(caller, id, (one) => one.moves.includes('answer') || (!one.followedBy && hasAsked(one)));
  if (isRun(view)) return (await import('./follow-up.js')).answerExecutor(caller, view.id, text, options);
  if (isPlanning(view) && hasAsked(view))
    return (await import('./planning/start.js')).answerPlanner(caller, view.id, text, options);
  return move(caller, view.id, 'answer', { text });
}

function hasAsked(status: Status): boolean {
  return (
    status.phase === 'finished' &&
    (isPlanning(status) ? status.plans.some(({ asks }) => asks) : status.reason === 'executor_stopped')
  );
}
