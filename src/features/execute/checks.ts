import { join } from 'node:path';
import { entryAt, readJson, writeAtomically, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { excerpt } from '../../base/text/excerpt.js';
import { listOf } from '../../base/text/plain.js';
import { sideCheckout } from '../../engine/checkouts.js';
import { runGatesTwice } from '../../engine/gates.js';
import { captureCandidate, worktreeOf } from '../../engine/worktree.js';
import { traitsOf } from '../../model/commands.js';
import type { ExecutorReport } from '../../model/replies.js';
import type { Candidate, Finding, GateResult, RoundName } from '../../model/status/run.js';
import { isPlanIndex } from '../../plan/paths.js';
import { checkScope } from '../../plan/scope.js';
import { type Capture, untrackedPaths } from '../../system/git/candidate.js';
import { withMarkersLeft } from '../../system/git/conflict-markers.js';
import { changesBetween, diffstatOf, type FileChange, keptPatch } from '../../system/git/diff.js';
import { needingAFilter } from '../../system/git/filters.js';
import { entryChanges } from '../../system/git/mix.js';
import { restore, type Worktree } from '../../system/git/worktree.js';
import { type Checks, readEvidence, readReport, roundPath, saveEvidence } from '../../work/run/evidence.js';
import type { PlanContext } from '../../work/run/spec.js';
import { isResolution } from '../../work/run/spec.js';
import { dataWithout, type Leak, leakFindings, leaksOf, patchWithout } from './leaks.js';
import { prove } from './proof.js';

const MAX_OUTPUT_IN_HISTORY = 6000;
const MAX_UNLISTED = 50;
const MAX_SKIPPED = 30;

/** Captures a round's candidate, once. */
export async function captureRound(context: PlanContext, round: RoundName): Promise<Candidate> {
  const { head, tree } = await roundCapture(context, round);
  return { head, tree };
}

/** The part of a round's checks that may enter history. */
export type CheckSummary = Pick<
  Checks,
  'tree' | 'passed' | 'isEmpty' | 'gates' | 'outOfScope' | 'findings' | 'diffstat' | 'proof'
>;

/** Everything that code can say of a round's candidate. It leaves the clean checkout ready for the reviewers. */
export async function checkRound(context: PlanContext, round: RoundName): Promise<CheckSummary> {
  const checks = readEvidence(context.record, round, 'checks') ?? (await check(context, round));
  saveEvidence(context.record, round, 'checks', checks);
  const { tree, passed, isEmpty, gates, outOfScope, findings, diffstat, proof } = checks;
  const share = Math.min(1500, Math.ceil(MAX_OUTPUT_IN_HISTORY / gates.filter((gate) => !gate.passed).length) + 1);
  return {
    tree,
    passed,
    isEmpty,
    findings,
    diffstat,
    proof,
    gates: gates.map((gate) => ({ ...gate, output: gate.passed ? '' : excerpt(gate.output, share) })),
    outOfScope: outOfScope.slice(0, 100).map((path) => safeText(context, path, 300)),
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
  const [changes, { results: ran, setupFailure, rewritten }, leaks] = await Promise.all([
    changesBetween(repository, spec.base, tree),
    runGatesTwice(context, { key: `round-${round}`, tree, setup: spec.setup, gates: spec.gates }),
    keepPatch(context, round, tree),
  ]);
  const results = ran.map((result, at): GateResult => {
    const tried = spec.trial?.onBase[at];
    return { flaky: false, ...result, onBase: tried ? (tried.passed ? 'passed' : 'failed') : null };
  });
  const checkout = await sideCheckout(context, 'clean', { include: true });
  const { hasExecutor, commits } = traitsOf(spec);
  const gatesPassed = results.every(({ passed }) => passed);
  const isEmpty = !changes.length || (hasExecutor && !isResolution(spec) && tree === spec.existing?.tree);
  const { conflicts = [], conflictedTree } = spec.existing ?? {};
  const unresolved = conflictedTree ? await withMarkersLeft(repository, conflictedTree, tree, conflicts) : [];
  const hidden = gatesPassed || !commits ? [] : await ignoredOnlyIn(await worktreeOf(context), checkout);
  await restore(checkout, tree);
  // A person's own commits have been through their filters.
  const written = changes.map(({ path }) => path).filter((path) => entryAt(join(checkout.root, path)));
  const unfiltered = commits ? await needingAFilter(repository, checkout, written) : [];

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
    ...leakFindings(context, leaks),
    isEmpty &&
      finding(
        'BLOCKER',
        undefined,
        `The candidate is empty: no file differs from the ${changes.length ? 'last checkpoint' : 'base'}.`,
        'Do what was asked, or stop and say why.',
      ),
    unresolved.length &&
      finding(
        'BLOCKER',
        unresolved[0],
        `Conflict markers are left in ${listOf(unresolved)}.`,
        'Resolve those conflicts.',
      ),
    setupFailure && finding('BLOCKER', undefined, setupFailure, 'Make setup work on a fresh checkout.'),
    uncaptured.length &&
      finding(
        'BLOCKER',
        uncaptured[0],
        `A commit cannot hold the edits in ${listOf(uncaptured)}: that is a submodule or a nested repository.`,
        'Undo them, or stop if the plan needs them.',
      ),
    unfiltered[0] &&
      finding(
        'BLOCKER',
        unfiltered[0].path,
        `${listOf(unfiltered.map(({ path }) => path))} must pass the git filter "${unfiltered[0].filter}", which Improve does not run, and would be committed without it.`,
        "Undo that change, and leave it to the plan's owner.",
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

  const report = readReport(record);
  const scope = await scopeOf(context, tree, changes, report?.extraPaths ?? []);
  const passed = gatesPassed && !scope.outOfScope.length && findings.every(({ severity }) => severity === 'MINOR');
  const toJudge = [
    ...spec.plan.deferred.map(({ text }) => ({ about: 'criterion' as const, text })),
    ...(report?.skipped ?? []).slice(0, MAX_SKIPPED).map((text) => ({ about: 'skipped' as const, text })),
  ];
  const proof = gatesPassed && !isEmpty ? await prove(context, round, tree, results) : { proof: null };
  return dataWithout(leaks, {
    tree,
    passed,
    isEmpty,
    gates: results,
    ...scope,
    toJudge,
    changes,
    ...proof,
    findings,
    diffstat: diffstatOf(changes),
  });
}

/** Saves the patch for the reviewers and the reports, and returns the secrets that it had to leave out. */
async function keepPatch(context: PlanContext, round: RoundName, tree: string): Promise<Leak[]> {
  const { repository, record, spec } = context;
  const [leaks, { bytes }] = await Promise.all([leaksOf(context, tree), keptPatch(repository, spec.base, tree)]);
  writeAtomically(roundPath(record, round, 'candidate.diff'), await patchWithout(leaks, bytes));
  return leaks;
}

async function scopeOf(
  { repository, spec }: PlanContext,
  tree: string,
  changes: FileChange[],
  declared: ExecutorReport['extraPaths'],
): Promise<Pick<Checks, 'outOfScope' | 'undecided' | 'unlisted'>> {
  const { waivers = [], acceptedPaths = [] } = spec.existing ?? {};
  // A person's own branch may tick the plan's boxes and mark its row.
  const isExcused = (path: string): boolean =>
    waivers.some(({ kind, what }) => kind === 'path' && what === path) ||
    (!traitsOf(spec).commits && (path === spec.path || isPlanIndex(path)));
  const reasons = new Map(spec.settings.scope === 'reviewed' ? declared.map(({ path, why }) => [path, why]) : []);
  const entries = reasons.size ? await entryChanges(repository, spec.base, tree) : [];
  const addable = entries.filter(({ path, after }) => after && reasons.get(path)?.trim()).map(({ path }) => path);
  const { outOfScope, undecided, unlisted } = checkScope(
    spec.plan,
    changes.map(({ path }) => path).filter((path) => !isExcused(path)),
    addable,
  );
  // The advisor pass rules on each by name, and a plan that forgot more needs a new scope.
  if (unlisted.length > MAX_UNLISTED) return { outOfScope: [...outOfScope, ...unlisted], undecided, unlisted: [] };
  return {
    outOfScope,
    undecided,
    unlisted: unlisted.map((path) => ({
      path,
      why: String(reasons.get(path)),
      acceptedBefore: acceptedPaths.includes(path),
    })),
  };
}

/** Ignored files that the executor had and the gates had not. */
async function ignoredOnlyIn(worktree: Worktree, clean: Worktree): Promise<string[]> {
  const ignored = await untrackedPaths(worktree, '--ignored', '--directory', '--no-empty-directory');
  return ignored.filter((path) => !entryAt(join(clean.root, path)));
}
