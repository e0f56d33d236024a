import type { Failure } from '../../model/status/integrate.js';
import { gateKey } from '../../plan/gates/gate.js';
import { mergeCommits } from '../../system/git/merge.js';
import type { Member } from './admit.js';
import { gatesAt } from './gates.js';
import { type IntegrationContext, mergesOf } from './merge.js';

export type Blame = Pick<Failure, 'plan' | 'cause' | 'brokenBy'>;

/** Finds which plan breaks a member's gate, by bisecting the merges. */
export async function blame(context: IntegrationContext, member: number, gate: number): Promise<Blame> {
  const { members } = context.spec;
  const owner = members[member];
  const failed = owner?.gates[gate];
  if (!owner || !failed) throw new Error(`${context.record.id} has no gate ${gate} of plan ${member}.`);
  const key = gateKey(failed);
  if (await passes(context, owner, key, members.length))
    return { plan: owner.plan.id, cause: 'unsteady', brokenBy: null };

  const depth = await firstFailing(context, owner, key, members.length);
  const culprit = members[depth - 1];
  // A shared gate, such as the test suite, passed for the culprit too. The question is then what it does not go with.
  if (culprit && depth - 1 > member && culprit.gates.some((other) => gateKey(other) === key)) {
    return verdict(culprit, members[(await firstFailing(context, culprit, key, depth)) - 1]);
  }
  return verdict(owner, culprit);
}

/** The fewest merges on top of which the owner's gate fails. It is known to fail on `failing` of them. */
async function firstFailing(context: IntegrationContext, owner: Member, key: string, failing: number): Promise<number> {
  let [good, bad] = [-1, failing];
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (await passes(context, owner, key, middle)) good = middle;
    else bad = middle;
  }
  return bad;
}

/** Whether the gate passes on the base, the first `depth` members and its owner. */
async function passes(context: IntegrationContext, owner: Member, key: string, depth: number): Promise<boolean> {
  const merges = mergesOf(context);
  const position = context.spec.members.indexOf(owner);
  const tip = merges[depth - 1]?.tip ?? context.spec.base;
  const hasOwner = position < depth || merges[position]?.state === 'already_merged';
  const trial = hasOwner ? { commit: tip } : await mergeCommits(context.repository, [tip, owner.checkpoint]);
  // A later merge resolves the conflict, so the fault cannot be pinned on this one.
  if ('conflicts' in trial) return true;
  // All of the owner's gates run, since one may build what the next one tests.
  const results = await gatesAt(context, trial.commit, owner, 'blame');
  return !!results[owner.gates.findIndex((gate) => gateKey(gate) === key)]?.passed;
}

function verdict(owner: Member, culprit: Member | undefined): Blame {
  return { plan: owner.plan.id, cause: culprit ? 'plan' : 'base', brokenBy: culprit?.plan.id ?? null };
}
