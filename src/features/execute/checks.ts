import { join } from 'node:path';
import { entryAt, readJson, writeAtomically, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { listOf, tail } from '../../base/text/plain.js';
import { runGates } from '../../engine/gates.js';
import { captureCandidate, worktreeOf } from '../../engine/worktree.js';
import type { Candidate, Finding, RoundName } from '../../model/status/run.js';
import { checkScope } from '../../plan/scope.js';
import { type Capture, untrackedPaths } from '../../system/git/candidate.js';
import { changesBetween, diffstatOf, patchBetween } from '../../system/git/diff.js';
import { restore, type Worktree } from '../../system/git/worktree.js';
import type { PlanContext } from './draft.js';
import { type Checks, readEvidence, roundPath, saveEvidence } from './evidence.js';

const MAX_OUTPUT_IN_HISTORY = 6000;

/** Captures a round's candidate, once. */
export async function captureRound(context: PlanContext, round: RoundName): Promise<Candidate> {
  const { head, tree } = await roundCapture(context, round);
  return { head, tree };
}

/** Everything that code can say of a round's candidate. It leaves the clean checkout ready for the reviewers. */
export async function checkRound(context: PlanContext, round: RoundName): Promise<Checks> {
  const checks = readEvidence(context.record, round, 'checks') ?? (await check(context, round));
  saveEvidence(context.record, round, 'checks', checks);
  const share = Math.min(
    1500,
    Math.ceil(MAX_OUTPUT_IN_HISTORY / checks.gates.filter(({ passed }) => !passed).length) + 1,
  );
  const bounded = (paths: string[]): string[] => paths.slice(0, 100).map((path) => safeText(context, path, 300));
  return {
    ...checks,
    gates: checks.gates.map((gate) => ({ ...gate, output: tail(gate.output, share) })),
    outOfScope: bounded(checks.outOfScope),
    undecided: bounded(checks.undecided),
  };
}

async function roundCapture(context: PlanContext, round: RoundName): Promise<Capture> {
  const file = roundPath(context.record, round, 'candidate.json');
  const known = readJson<Capture>(file);
  if (known) return known;
  const captured = await captureCandidate(context);
  writeJson(file, captured);
  return captured;
}

async function check(context: PlanContext, round: RoundName): Promise<Checks> {
  const { repository, record, spec } = context;
  const { tree, uncaptured } = await roundCapture(context, round);
  const patch = roundPath(record, round, 'candidate.diff');
  writeAtomically(patch, '');
  const [changes, { results, setupFailure, rewritten, checkout }] = await Promise.all([
    changesBetween(repository, spec.base, tree),
    runGates(context, { key: `round-${round}`, tree, setup: spec.setup, gates: spec.gates }),
    patchBetween(repository, spec.base, tree, patch),
  ]);
  const gatesPassed = results.every(({ passed }) => passed);
  const hidden = gatesPassed ? [] : await ignoredOnlyIn(await worktreeOf(context), checkout);
  await restore(checkout, tree);

  const finding = (severity: Finding['severity'], file: string | undefined, problem: string, fix: string): Finding => ({
    source: 'checks',
    severity,
    file: file ? safeText(context, file, 300) : null,
    line: null,
    problem: safeText(context, problem, 2000),
    fix,
    survived: false,
  });
  const findings = [
    !changes.length &&
      finding(
        'BLOCKER',
        undefined,
        'The candidate is empty: no file differs from the base.',
        'Carry out the plan, or stop and say why.',
      ),
    setupFailure && finding('BLOCKER', undefined, setupFailure, 'Make setup work on a fresh checkout.'),
    uncaptured.length &&
      finding(
        'BLOCKER',
        uncaptured[0],
        `A commit cannot hold the edits in ${listOf(uncaptured)}: that is a submodule or a nested repository.`,
        'Undo them, or stop if the plan needs them.',
      ),
    rewritten.length &&
      finding(
        'MINOR',
        rewritten[0],
        `The gates changed ${listOf(rewritten)} as they ran. The commit will not have those changes.`,
        'If they belong to the work, run that gate and keep what it writes.',
      ),
    hidden.length &&
      finding(
        'MINOR',
        hidden[0],
        `Git ignores ${listOf(hidden)}, so the gates ran without that, as they would on the commit.`,
        'If the change needs it, give it a name that git does not ignore.',
      ),
  ].filter((entry) => typeof entry === 'object' && entry !== null);

  const scope = checkScope(
    spec.plan,
    changes.map(({ path }) => path),
  );
  const passed = gatesPassed && !scope.outOfScope.length && findings.every(({ severity }) => severity === 'MINOR');
  return { tree, passed, gates: results, ...scope, findings, diffstat: diffstatOf(changes) };
}

/** Ignored files that the executor had and the gates had not. */
async function ignoredOnlyIn(worktree: Worktree, clean: Worktree): Promise<string[]> {
  const ignored = await untrackedPaths(worktree, '--ignored', '--directory', '--no-empty-directory');
  return ignored.filter((path) => !entryAt(join(clean.root, path)));
}
