import type { RunStatus } from '../../model/status/run.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checkpointed } from '../../work/change/change.js';
import { memberOf } from '../../work/combine/members.js';
import type { Ended, Started } from './children.js';
import { admitOnceAs, latestEnded, requireTokens, untilEnded } from './children.js';
import { checkpointOf, targetAt } from './select.js';
import type { LandingContext } from './spec.js';
import { readMembers, saveMembers } from './spec.js';

/** Makes the record of a run that follows `earlier`, and carries its change over from `from` to `onto`. */
export type AdmitResolution = (
  earlier: RunStatus,
  step: { from: string; onto: string },
  child: { id: string; parent: string; budget: number | null },
) => Promise<unknown>;

/** For the executor to resolve one member's conflict with that commit. */
export function recordResolution(
  context: LandingContext,
  { position, onto, budget }: { position: number; onto: string; budget: number | null },
  admit: AdmitResolution,
): Promise<Started> {
  const { record, spec } = context;
  const member = readMembers(record)[position];
  if (!spec.resolve || !member) throw new Error(`${record.id} was not asked to resolve that.`);
  return admitOnceAs(context, `resolve-${position}`, `${member.plan.id}-resolve`, async (id) => {
    requireTokens(budget);
    const target = targetAt(context, onto);
    const { from } = await target.presenceOf(checkpointOf(target, member));
    return admit(latestEnded(context, member.run), { from, onto }, { id, parent: record.id, budget });
  });
}

/** If it ends in a checkpoint, that takes the member's place. */
export async function awaitResolution(context: LandingContext, position: number, id: string): Promise<Ended> {
  const { home, record } = context;
  const ended = await untilEnded(context, id);
  const run = new RunRecord(home, id).status() as Checkpointed;
  if (ended.succeeded && run.parent === record.id)
    saveMembers(record, readMembers(record).with(position, await memberOf(context, run)));
  return ended;
}
