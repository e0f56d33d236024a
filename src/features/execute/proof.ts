// Do the gates notice this change? Finding out costs no token, and by default blocks nothing.
// The first passes run beside the gates, so that the reviewers see their failures. A failure counts only if it comes
// again, and those second passes run beside the reviewers.

import type { GateRequest } from '../../engine/gates.js';
import { runGates } from '../../engine/gates.js';
import { hasPortClash } from '../../engine/port-clashes.js';
import { runPasses } from '../../engine/side-by-side.js';
import type { Proof, RoundName } from '../../model/status/run.js';
import { onlyLooks } from '../../plan/gates/gate.js';
import type { Gate } from '../../plan/types.js';
import type { Checks, GateFailure, Probe } from '../../work/run/evidence.js';
import { readEvidence, saveEvidence } from '../../work/run/evidence.js';
import type { PlanContext, PlanSpec } from '../../work/run/spec.js';
import type { Controls } from './control.js';

export async function probe(context: PlanContext, round: RoundName, tree: string, controls: Controls): Promise<Probe> {
  const { spec } = context;
  const { control, withNewFiles, withOldTests } = controls;
  const first = withNewFiles === tree ? control : withNewFiles;
  // With nothing laid on it, the control is the base, where the trial has run.
  const couldFail = first !== tree && (control !== spec.base || redOnBase(spec, runningGates(spec)).length > 0);
  const [withoutTheChange, oldTests] = await runPasses(context, [
    async () => (couldFail ? failuresOn(context, first, controlPass(round, 1)) : []),
    async () => (withOldTests === tree ? [] : failuresOn(context, withOldTests, oldTestsPass(round, ''))),
  ]);
  return { ...controls, withoutTheChange, oldTests };
}

/** Settles the proof of a round whose gates have passed. */
export async function prove(context: PlanContext, round: RoundName): Promise<void> {
  const checks = readEvidence(context.record, round, 'checks') as Checks;
  if (!checks.probe || readEvidence(context.record, round, 'proof')) return;
  const { hasTestChanges, withoutTheChange } = checks.probe;
  const [noticed, oldTests] = await runPasses(context, [
    async () => (await noticedByCode(context, round, checks)) ?? noticedBySearch(context, round, checks),
    () => oldTestsOn(context, round, checks),
  ]);
  const byCode = !!noticed && noticed.by !== 'search';
  const proof: Proof = {
    proven: !!noticed,
    by: noticed?.by ?? null,
    ...(noticed && { gate: checks.gates[noticed.at]?.command }),
    newTests:
      hasTestChanges && withoutTheChange && runningGates(context.spec).length
        ? byCode
          ? 'fail_on_base'
          : 'pass_on_base'
        : null,
    oldTests,
  };
  saveEvidence(context.record, round, 'proof', { proof });
}

interface Noticed {
  by: NonNullable<Proof['by']>;
  at: number;
}

async function noticedByCode(
  context: PlanContext,
  round: RoundName,
  { tree, gates, probe }: Checks,
): Promise<Noticed | undefined> {
  const { spec } = context;
  const { control, withNewFiles, withoutTheChange } = probe as Probe;
  if (control === tree || !withoutTheChange) return undefined;
  // A flaky gate fails on the change too.
  const steady = (failures: { at: number }[] | null): number[] =>
    (failures ?? []).map(({ at }) => at).filter((at) => !gates[at]?.flaky);
  const onControl = async (pass: number, upTo?: number): Promise<number[]> =>
    steady(
      await failuresOn(context, control, { ...controlPass(round, pass), alone: mayBeLoad(withoutTheChange) }, upTo),
    );
  const asTried = steady(redOnBase(spec, runningGates(spec)).map((at) => ({ at })));

  const first = steady(withoutTheChange);
  if (first.length) {
    const again = control === spec.base ? asTried : await onControl(2, first.at(-1));
    const at = first.find((one) => again.includes(one));
    return at === undefined ? undefined : { by: withNewFiles === tree ? 'new_files' : 'tests', at };
  }
  if (withNewFiles === tree || withNewFiles === control) return undefined;

  const withoutNewFiles = control === spec.base ? asTried : await onControl(2);
  const again = withoutNewFiles.length ? await onControl(3, withoutNewFiles.at(-1)) : [];
  const at = withoutNewFiles.find((one) => again.includes(one));
  return at === undefined ? undefined : { by: 'new_files', at };
}

/** A search that a new test's name satisfies passes on the control. */
async function noticedBySearch(
  context: PlanContext,
  round: RoundName,
  { tree, probe }: Checks,
): Promise<Noticed | undefined> {
  const { spec } = context;
  const { control } = probe as Probe;
  const searches = redOnBase(
    spec,
    [...spec.gates.keys()].filter((at) => !runningGates(spec).includes(at)),
  );
  if (!searches.length || control === tree) return undefined;
  const request = { ...controlPass(round, 'search'), which: searches };
  const [at] =
    control === spec.base ? searches : ((await failuresOn(context, control, request)) ?? []).map((one) => one.at);
  return at === undefined ? undefined : { by: 'search', at };
}

async function oldTestsOn(
  context: PlanContext,
  round: RoundName,
  { gates, probe }: Checks,
): Promise<Proof['oldTests']> {
  const { editedTests, oldTests, withOldTests } = probe as Probe;
  if (!editedTests.length || !oldTests || !runningGates(context.spec).length) return null;
  const failed = oldTests.filter(({ at }) => !gates[at]?.flaky).at(-1);
  if (!failed) return 'pass';
  const pass = { ...oldTestsPass(round, '-again'), alone: mayBeLoad(oldTests) };
  const again = await failuresOn(context, withOldTests, pass, failed.at);
  return again?.length === 0 ? 'pass' : 'fail';
}

/** A test that ran out of time beside other passes must fail alone too. */
function mayBeLoad(failures: GateFailure[]): boolean {
  return failures.some(({ output }) => /\btimed? ?out|deadline/i.test(output));
}

interface Pass extends Pick<GateRequest, 'key' | 'label' | 'side' | 'alone'> {
  /** The positions of its gates. By default those that run code. */
  which?: number[];
}

function controlPass(round: RoundName, name: number | string): Pass {
  return { key: `control-${round}-${name}`, label: 'gate without the change', side: 'proof' };
}

function oldTestsPass(round: RoundName, suffix: string): Pass {
  return {
    key: `round-${round}-old-tests${suffix}`,
    label: "gate on the change, with the base's tests",
    side: 'old-tests',
  };
}

/** A timeout and a port that is taken show nothing. Neither does a failed setup, for which this is null. */
async function failuresOn(
  context: PlanContext,
  tree: string,
  { which = runningGates(context.spec), ...pass }: Pass,
  upTo = Number.POSITIVE_INFINITY,
): Promise<GateFailure[] | null> {
  const { setup, gates } = context.spec;
  const positions = which.filter((at) => at <= upTo);
  if (!positions.length) return [];
  const request = { ...pass, tree, setup, gates: positions.map((at) => gates[at] as Gate) };
  const { results, unfinished, setupFailure } = await runGates(context, request);
  if (setupFailure) return null;
  return results.flatMap((result, index) =>
    result.passed || unfinished.includes(index) || hasPortClash(result)
      ? []
      : [{ ...result, at: positions[index] as number }],
  );
}

function runningGates({ gates }: PlanSpec): number[] {
  return [...gates.entries()].filter(([, { command }]) => !onlyLooks(command)).map(([at]) => at);
}

function redOnBase({ trial }: PlanSpec, positions: number[]): number[] {
  return positions.filter((at) => trial?.onBase[at]?.passed === false && !trial.onBase[at].isUnfinished);
}
