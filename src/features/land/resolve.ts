import { RunRecord } from '../../system/store/records.js';
import type { Checkpointed } from '../../work/change/earlier-runs.js';
import { memberOf } from '../../work/combine/members.js';
import { draftResolution } from '../follow-up/amend.js';
import { admitFollowUp } from '../follow-up/follow-up.js';
import { withoutLanded } from './beneath.js';
import { type Ended, lastOfLine, requireTokens, type Started, startOnce, untilEnded } from './children.js';
import { type LandingContext, readMembers, saveMembers } from './spec.js';

/** Has the executor resolve one member's conflict with that commit. */
export function startResolution(
  context: LandingContext,
  position: number,
  onto: string,
  budget: number | null,
): Promise<Started> {
  const { record, spec } = context;
  const member = readMembers(record)[position];
  if (!spec.resolve || !member) throw new Error(`${record.id} was not asked to resolve that.`);
  return startOnce(context, `resolve-${position}`, `${member.plan.id}-resolve`, async (id) => {
    requireTokens(budget);
    const change = { from: (await withoutLanded(context, member, onto)).base, onto };
    const draft = await draftResolution(context, lastOfLine(context, member.run), change);
    return admitFollowUp(draft, budget, { id, parent: record.id });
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
