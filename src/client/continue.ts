import { Refusal } from '../base/errors.js';
import { asLost } from '../model/status/lost.js';
import { isRun } from '../model/status/run.js';
import { RunRecord } from '../system/store/records.js';
import { Change } from '../work/change/change.js';
import type { Caller } from './caller.js';
import type { CanTake } from './ids.js';
import { isLost } from './lost.js';
import { isLocal, statusFor, type View } from './status.js';
import { type MoveOptions, move } from './steer.js';

export type ContinueOptions = Pick<MoveOptions, 'budget' | 'grants' | 'refreshEnv'>;

/** Makes whichever of `resume` and `recover` applies. It never approves: otherwise it only returns the status. */
export async function continueRun(caller: Caller, id?: string, options: ContinueOptions = {}): Promise<View> {
  // A batch stands for those of its runs that are at work.
  const canTake: CanTake = ({ kind, phase, parent }) =>
    kind !== 'watch' &&
    (phase === 'waiting' ||
      (phase !== 'finished' && (!parent || new RunRecord(caller.home, parent).status()?.phase === 'finished')));
  const named = await statusFor(caller, id, canTake);
  const view =
    isRun(named) && named.followedBy ? await statusFor(caller, Change.of(caller.home, named).latest.id) : named;
  if (isLocal(caller, view) && (await isLost(caller, view))) {
    throw new Refusal(
      'refused',
      `Temporal has lost the workflow of ${view.id}. To continue, run: ${asLost(view).next}`,
    );
  }
  const name = view.moves.find((offered) => offered === 'resume' || offered === 'recover');
  return name ? move(caller, view.id, name, options) : view;
}
