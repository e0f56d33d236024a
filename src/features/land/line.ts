// Puts checkpoints in a line on the target's tip, and finds the longest line that passes its gates.

import type { StepContext } from '../../engine/context.js';
import type { Failure } from '../../model/status/integrate.js';
import { type Landed, pending } from '../../model/status/landing.js';
import { RunRecord } from '../../system/store/records.js';
import { hasLanded } from '../../work/change/landed.js';
import { accuse, blameFor } from '../../work/combine/blame.js';
import { type Combination, combine, type Merge, tipOf } from '../../work/combine/combine.js';
import { checkCombined } from '../../work/combine/gates.js';
import type { Member } from '../../work/combine/members.js';
import { beneathIn, withoutLanded } from './beneath.js';
import { commitFor, tryOn } from './commit.js';
import type { Progress } from './spec.js';

const MAX_FAILURES = 20;

interface Line {
  combination: Combination;
  /** Those that are in the line are pending, and have their commit. */
  plans: Map<Member, Landed>;
}

/** Returns what lines the members up, but for some and all that builds on those. It runs and changes nothing. */
export async function linesOn(context: StepContext, start: string, whole: Member[]) {
  const { home, repository } = context;
  const members: Member[] = [];
  for (const member of whole) members.push(await withoutLanded(context, member, start));
  const beneathOf = beneathIn(context, start);
  const branchOf = ({ run }: Member): string => new RunRecord(home, run).branch;
  const [landed, beneath] = [new Set<Member>(), new Map<Member, { branch: string; plan: { id: string } }[]>()];
  for (const member of members) {
    if (await hasLanded(repository, member.checkpoint, start)) landed.add(member);
    else beneath.set(member, await beneathOf(member));
  }

  return async (failed = new Set<Member>()): Promise<Line> => {
    const plans = new Map(members.map((member) => [member, pending(member)]));
    const settle = (member: Member, changes: Partial<Landed>): unknown =>
      plans.set(member, { ...pending(member), ...changes });
    const combination: Combination = {
      ...{ start, members: [], merges: [] },
      join: (tip, member) => tryOn(repository, tip, member),
      buildsOn: async (member, other) => !!beneath.get(member)?.some(({ branch }) => branch === branchOf(other)),
    };
    const inLine = new Set<string>();
    for (const member of members) {
      const against = (beneath.get(member) ?? []).flatMap(({ branch, plan }) => (inLine.has(branch) ? [] : plan.id));
      if (landed.has(member)) settle(member, { state: 'already_landed' });
      else if (failed.has(member)) settle(member, { state: 'gates_failed' });
      else if (against.length) settle(member, { state: 'behind', against: against.slice(0, 10) });
      else {
        combination.members.push(member);
        inLine.add(branchOf(member));
      }
    }
    await combine(context, combination);
    for (const [at, member] of combination.members.entries()) {
      const { state, tip, against, paths } = combination.merges[at] as Merge;
      if (state === 'conflict') settle(member, { state, against, paths, conflictsWith: tip });
      else settle(member, state === 'behind' ? { state, against } : { commit: tip });
    }
    return { combination, plans };
  };
}

/** Leaves out each plan that breaks a gate, and commits the rest. No branch moves. */
export async function gatedLine(
  context: StepContext,
  start: string,
  members: Member[],
): Promise<Progress & { tip: string }> {
  const lineWithout = await linesOn(context, start, members);
  const [failed, failures] = [new Set<Member>(), [] as Failure[]];
  for (;;) {
    const { combination, plans } = await lineWithout(failed);
    const inLine = combination.members.filter((member) => plans.get(member)?.commit);
    // A lone checkpoint on its own base is the very tree that has passed.
    const isKnown = inLine.length === 1 && inLine[0]?.checkpoint === tipOf(combination);
    const checked = isKnown ? null : await checkCombined(context, combination);
    const [before, unsteady] = [failed.size, [] as string[]];
    for (const { member, gate, failure } of checked?.suspects ?? []) {
      const accusation = await accuse(context, combination, member, gate);
      const { owner, culprit = owner, cause } = accusation;
      if (cause === 'unsteady') unsteady.push(failure.command);
      else {
        // Of two plans that do not go together, the earlier one lands.
        failed.add(inLine.indexOf(culprit) > inLine.indexOf(owner) ? culprit : owner);
        failures.push({ ...failure, ...blameFor(accusation) });
      }
    }
    if (failed.size > before) continue;
    if (Number(checked?.gates.failed) > unsteady.length)
      throw new Error(
        'Too many gates fail on the combined tree, and pass when they are run again. Land fewer plans at once.',
      );

    let tip = start;
    for (const member of inLine) {
      const landing = plans.get(member) as Landed;
      const gates = (checked?.resultsOf(member) ?? []).map((gate) =>
        gate.passed ? gate : { ...gate, passed: true, flaky: true },
      );
      tip = await commitFor(context, member, { parent: tip, trial: String(landing.commit), gates });
      plans.set(member, { ...landing, commit: tip });
    }
    const warnings = unsteady.map((command) => `\`${command}\` failed, and passed when it was run again.`);
    return { tip, plans: [...plans.values()], failures: failures.slice(0, MAX_FAILURES), warnings };
  }
}
