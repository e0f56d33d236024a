import type { StepContext } from '../../engine/context.js';
import type { Failure } from '../../model/status/integrate.js';
import { gateKey } from '../../plan/gates/gate.js';
import { replayChange, throwawayCommit } from '../../system/git/merge.js';
import { treeOf } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../run/spec.js';
import type { Combination } from './combine.js';
import { gatesAt } from './gates.js';
import type { Member } from './members.js';

export type Blame = Pick<Failure, 'plan' | 'cause' | 'brokenBy'>;

/** A gate that fails on a combination, and the member whose gate it is. */
export interface Fault {
  owner: Member;
  cause: Failure['cause'];
  culprit?: Member;
}

/** Finds which plan breaks a member's gate, by bisecting the merges. */
export async function findCulprit(
  context: StepContext,
  combination: Combination,
  member: number,
  gate: number,
): Promise<Fault> {
  const { start, members, merges, join } = combination;
  const first = members[member];
  const failed = first?.gates[gate];
  if (!first || !failed) throw new Error(`${context.record.id} has no gate ${gate} of plan ${member}.`);
  const key = gateKey(failed);

  /** All of the owner's gates run, since one may build what the next one tests. */
  const passesAt = async (owner: Member, head: string, commit: string): Promise<boolean> => {
    const results = await gatesAt(context, { head, commit }, owner, 'blame');
    return !!results[owner.gates.findIndex((one) => gateKey(one) === key)]?.passed;
  };
  /** Whether the gate passes on the start, the first `depth` members and its owner. */
  const passes = async (owner: Member, depth: number): Promise<boolean> => {
    const position = members.indexOf(owner);
    const tip = merges[depth - 1]?.tip ?? start;
    const hasOwner = position < depth || merges[position]?.state === 'already_merged';
    const trial = hasOwner ? { commit: tip } : await join(tip, owner);
    // A later merge resolves the conflict, so the fault cannot be pinned on this one.
    if ('conflicts' in trial) return true;
    return passesAt(owner, hasOwner ? await withoutMember(context, combination, owner, tip) : tip, trial.commit);
  };
  /** The fewest merges on top of which the owner's gate fails. It is known to fail on `failing` of them. */
  const firstFailing = async (owner: Member, failing: number): Promise<number> => {
    let [good, bad] = [-1, failing];
    while (bad - good > 1) {
      const middle = Math.floor((good + bad) / 2);
      if (await passes(owner, middle)) good = middle;
      else bad = middle;
    }
    return bad;
  };
  const verdict = (owner: Member, culprit?: Member): Fault => ({
    owner,
    culprit,
    cause: culprit ? 'plan' : 'base',
  });

  if (await passes(first, members.length)) return { owner: first, cause: 'unsteady' };
  if (needsNoChangeFor(context.home, first, key) && !(await passesAt(first, start, start))) {
    return { owner: first, cause: 'target' };
  }
  const depth = await firstFailing(first, members.length);
  const culprit = members[depth - 1];
  // A shared gate, such as the test suite, passed for the culprit too. The question is then what it does not go with.
  if (culprit && depth - 1 > member && culprit.gates.some((other) => gateKey(other) === key)) {
    return verdict(culprit, members[(await firstFailing(culprit, depth)) - 1]);
  }
  return verdict(first, culprit);
}

export function blameFor({ owner, cause, culprit }: Fault): Blame {
  return { plan: owner.plan.id, cause, brokenBy: culprit?.plan.id ?? null };
}

/** Whether the member has this gate, and it passed on the base too. On a sound target it then passes without the member. */
export function needsNoChangeFor(home: Home, member: Member, key: string): boolean {
  const gate = member.gates.find((one) => gateKey(one) === key);
  const { gates, trial } = new RunRecord(home, member.run).spec<PlanSpec>();
  const onBase = trial?.onBase[gates.findIndex((one) => gateKey(one) === key)];
  return !!gate && (onBase?.passed ?? gate.line === null);
}

/** A commit from which `commit` differs by this member's change alone. The start, if that cannot be taken out. */
async function withoutMember(
  { repository }: StepContext,
  { start }: Combination,
  member: Member,
  commit: string,
): Promise<string> {
  const undo = { from: member.checkpoint, to: member.base };
  const { tree, conflicts } = await replayChange(repository, undo, commit, { attributes: false });
  return conflicts || tree === (await treeOf(repository, start)) ? start : throwawayCommit(repository, tree, start);
}
