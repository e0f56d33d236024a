// Puts checkpoints in a line on a commit, and finds the longest line that passes its gates.

import type { StepContext } from '../../engine/context.js';
import type { Failure } from '../../model/status/integrate.js';
import type { Landed } from '../../model/status/landing.js';
import { pending } from '../../model/status/landing.js';
import type { GateResult } from '../../model/status/run.js';
import { gateKey } from '../../plan/gates/gate.js';
import type { Gate } from '../../plan/types.js';
import type { Backlog } from '../../system/backlog/folder.js';
import type { Home } from '../../system/store/home.js';
import type { Fault } from '../../work/combine/blame.js';
import { blameFor, findCulprit, needsNoChangeFor } from '../../work/combine/blame.js';
import type { Combination, Merge } from '../../work/combine/combine.js';
import { combine, tipOf } from '../../work/combine/combine.js';
import { checkCombined } from '../../work/combine/gates.js';
import type { Member, Place } from '../../work/combine/members.js';
import { backlogOf, hasPassedAsItIs } from '../../work/combine/members.js';
import { commitFor, tryOn } from '../../work/combine/replay.js';
import type { Selected } from './select.js';
import { behind, behindItself, checkpointOf, select, targetAt } from './select.js';
import type { Progress } from './spec.js';

const MAX_FAILURES = 20;

/** A landing's members on one target. */
export interface LandingQueue {
  start: string;
  backlog: Backlog;
  /** In order. */
  selected: (Selected & { planKey: string })[];
  /** What has become of the others, by run. */
  settled: Map<string, Partial<Landed>>;
}

interface Line {
  combination: Combination;
  /** By run. Those that are in the line have only their commit. */
  outcomes: Map<string, Partial<Landed>>;
}

export interface PassingLine extends Line, Omit<Progress, 'plans'> {
  resultsOf: (member: Member) => GateResult[];
}

export async function queueOn(
  place: Place,
  start: string,
  members: Member[],
  options: { again?: boolean },
): Promise<LandingQueue> {
  const target = targetAt(place, start);
  const queue: LandingQueue = { start, backlog: backlogOf(place), selected: [], settled: new Map() };
  await target.preload(members.map((member) => checkpointOf(target, member)));
  for (const member of members) {
    const found = await select(target, queue.backlog, member, options);
    const outcome = 'member' in found ? ((await behindItself(target, member)) ?? found) : found;
    if ('member' in outcome) queue.selected.push({ ...outcome, planKey: target.changes.of(member.run).planKey });
    else queue.settled.set(member.run, outcome);
  }
  return queue;
}

/** Replays the queue, but for what is settled and all that builds on that. It runs and changes nothing. */
export async function lineUp(context: StepContext, { start, backlog, selected, settled }: LandingQueue): Promise<Line> {
  const outcomes = new Map(settled);
  const needs = new Map<Member, Member[]>();
  const inLine = new Map<string, Member>();
  for (const { member, missing, planKey } of selected.filter((one) => !settled.has(one.member.run))) {
    const absent = missing.filter(({ change }) => !inLine.has(change.planKey));
    if (absent.length) outcomes.set(member.run, behind(backlog, absent));
    else {
      needs.set(
        member,
        missing.flatMap(({ change }) => inLine.get(change.planKey) ?? []),
      );
      inLine.set(planKey, member);
    }
  }
  const combination: Combination = {
    start,
    members: [...needs.keys()],
    merges: [],
    join: (tip, member) => tryOn(context.repository, tip, member),
    buildsOn: async (member, other) => !!needs.get(member)?.includes(other),
  };
  await combine(context, combination);
  for (const [at, { run }] of combination.members.entries()) {
    const { state, tip, against, paths } = combination.merges[at] as Merge;
    if (state === 'conflict') outcomes.set(run, { state, against, paths });
    else outcomes.set(run, state === 'behind' ? { state, against } : { commit: tip });
  }
  return { combination, outcomes };
}

/** Leaves out each plan that breaks a gate, until the rest pass. */
export async function passingLine(context: StepContext, queue: LandingQueue): Promise<PassingLine> {
  const settled = new Map(queue.settled);
  const failures: Failure[] = [];
  for (;;) {
    const line = await lineUp(context, { ...queue, settled });
    const { combination } = line;
    const members = membersIn(line);
    const [only] = members.length === 1 ? members : [];
    const isKnown = only?.checkpoint === tipOf(combination) && hasPassedAsItIs(context.home, only);
    const checked = isKnown ? null : await checkCombined(context, combination);

    const before = settled.size;
    const unsteady: string[] = [];
    for (const { member, gate, failure } of checked?.suspects ?? []) {
      const fault = await findCulprit(context, combination, member, gate);
      if (fault.cause === 'unsteady') unsteady.push(failure.command);
      else {
        const key = gateKey(combination.members[member]?.gates[gate] as Gate);
        for (const [run, outcome] of leftOutFor(context.home, members, fault, key)) settled.set(run, outcome);
        failures.push({ ...failure, ...blameFor(fault) });
      }
    }
    if (settled.size > before) continue;
    if (Number(checked?.gates.failed) > unsteady.length) {
      throw new Error(
        'Too many gates fail on the combined tree, and pass when they are run again. Land fewer plans at once.',
      );
    }
    return {
      ...line,
      failures: failures.slice(0, MAX_FAILURES),
      // A gate that asks git has seen all the plans' changes at first, and then only its own.
      warnings: unsteady
        .filter((command) => members.length === 1 || !/\bgit\b/.test(command))
        .map((command) => `\`${command}\` failed, and passed when it was run again.`),
      resultsOf: (member) =>
        (checked?.resultsOf(member) ?? []).map((gate) => (gate.passed ? gate : { ...gate, passed: true, flaky: true })),
    };
  }
}

/** Writes the commits of a line that has passed, and returns the last. No branch moves. */
export async function commitLine(context: StepContext, line: PassingLine): Promise<string> {
  const { combination, outcomes, resultsOf } = line;
  let tip = combination.start;
  for (const member of membersIn(line)) {
    const trial = outcomes.get(member.run)?.commit as string;
    tip = await commitFor(context, member, { parent: tip, trial, gates: resultsOf(member) });
    outcomes.set(member.run, { commit: tip });
  }
  // A resolution is built on this commit, so it must be a real one.
  for (const outcome of outcomes.values()) if (outcome.state === 'conflict') outcome.conflictsWith = tip;
  return tip;
}

export function plansOf(members: Member[], { outcomes }: Pick<Line, 'outcomes'>): Landed[] {
  return members.map((member) => ({ ...pending(member), ...outcomes.get(member.run) }));
}

function membersIn({ combination, outcomes }: Line): Member[] {
  return combination.members.filter(({ run }) => outcomes.get(run)?.commit);
}

function leftOutFor(
  home: Home,
  members: Member[],
  { owner, culprit = owner, cause }: Fault,
  key: string,
): [string, Partial<Landed>][] {
  if (cause === 'target') {
    const detail = 'the target fails one of its gates already';
    return members
      .filter((member) => needsNoChangeFor(home, member, key))
      .map(({ run }) => [run, { state: 'gates_failed', detail }]);
  }
  // Of two plans that do not go together, the earlier one lands.
  const later = members.indexOf(culprit) > members.indexOf(owner) ? culprit : owner;
  return [[later.run, { state: 'gates_failed' }]];
}
