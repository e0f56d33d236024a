// Do the gates tell this change from its base? Finding out costs no token, and by default blocks nothing.

import { runGates } from '../../engine/gates.js';
import { wentGreen } from '../../model/status/assurance.js';
import type { GateResult, Proof, RoundName } from '../../model/status/run.js';
import { onlyLooks } from '../../plan/gates/gate.js';
import { testFilesAmong } from '../../plan/test-files.js';
import { entryChanges, treeWith } from '../../system/git/mix.js';
import type { Checks } from '../../work/run/evidence.js';
import type { PlanContext } from '../../work/run/spec.js';

/** For a candidate that has passed its gates. It works in a checkout of its own, and leaves the reviewers' alone. */
export async function prove(
  context: PlanContext,
  round: RoundName,
  tree: string,
  results: GateResult[],
): Promise<Pick<Checks, 'proof' | 'oldTestsFailure'>> {
  const { repository, spec } = context;
  const { proof: mode, tests: patterns } = spec.settings;
  if (mode === 'off') return { proof: null };

  const gates = spec.gates.filter(({ command }, at) => !onlyLooks(command) && !results[at]?.flaky);
  const changes = gates.length ? await entryChanges(repository, spec.base, tree) : [];
  const testPaths = new Set(
    testFilesAmong(
      changes.map(({ path }) => path),
      patterns,
    ),
  );
  const tests = changes.filter(({ path }) => testPaths.has(path));
  const edited = tests.filter(({ before }) => before);

  /** The first gate that fails on that tree, or null. Undefined if setup fails there, which shows nothing. */
  const failureOn = async (name: string, label: string, mixed: string): Promise<GateResult | null | undefined> => {
    if (mixed === tree) return null;
    const request = {
      key: `round-${round}-${name}`,
      label,
      tree: mixed,
      setup: spec.setup,
      gates,
      untilOneFails: true,
    };
    const report = await runGates(context, { ...request, side: 'proof' });
    return report.setupFailure ? undefined : (report.results.find(({ passed }) => !passed) ?? null);
  };
  const withNewTests = tests.length
    ? await failureOn(
        'new-tests',
        "gate on the base, with the change's tests",
        await treeWith(repository, spec.base, tests, 'after'),
      )
    : undefined;
  const withOldTests = edited.length
    ? await failureOn(
        'old-tests',
        "gate on the change, with the base's tests",
        await treeWith(repository, tree, edited, 'before'),
      )
    : undefined;

  const proof: Proof = {
    proven: results.some(wentGreen) || !!withNewTests,
    newTests: withNewTests === undefined ? null : withNewTests ? 'fail_on_base' : 'pass_on_base',
    oldTests: withOldTests === undefined ? null : withOldTests ? 'fail' : 'pass',
  };
  return { proof, ...(withOldTests && { oldTestsFailure: withOldTests }) };
}
