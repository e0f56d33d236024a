import { readJson, writeAtomically, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { allOrFirstError } from '../../base/settle.js';
import { excerpt } from '../../base/text/excerpt.js';
import { oneLine, plain } from '../../base/text/plain.js';
import type { GateReport } from '../../engine/gates.js';
import { runGatesTwice } from '../../engine/gates.js';
import { reviewGuidance } from '../../engine/guidance.js';
import { quoteDiff } from '../../engine/prompts.js';
import { canRunSideBySide, runPasses } from '../../engine/side-by-side.js';
import { keepAsTrial } from '../../engine/trial.js';
import { captureCandidate } from '../../engine/worktree.js';
import { traitsOf } from '../../model/commands.js';
import { blocks } from '../../model/status/findings.js';
import type { Candidate, CommitText, GateResult, RerunScript, RoundName } from '../../model/status/run.js';
import type { Capture } from '../../system/git/candidate.js';
import { changesBetween, diffstatOf, type FileChange, keptPatch } from '../../system/git/diff.js';
import { treeOf } from '../../system/git/repository.js';
import { type Checks, readEvidence, readReport, roundPath, saveEvidence } from '../../work/run/evidence.js';
import type { PlanContext } from '../../work/run/spec.js';
import { controlsFor } from './control.js';
import { rerunScripts } from './finding-scripts.js';
import { dataWithout, type Leak, leakFindings, leaksOf, patchWithout } from './leaks.js';
import { ownFindings } from './own-findings.js';
import { openTasksIn } from './own-plan.js';
import { probe } from './proof.js';
import { scopeOf } from './scope.js';

const MAX_OUTPUT_IN_HISTORY = 6000;
const MAX_SKIPPED = 30;
const MAX_TITLE = 120;
const MAX_DESCRIPTION = 3000;
const MAX_FILES_IN_HISTORY = 20;

/** Captures a round's candidate, once. */
export async function captureRound(context: PlanContext, round: RoundName): Promise<Candidate> {
  const { head, tree } = await roundCapture(context, round);
  return { head, tree };
}

/** The part of a round's checks that may enter history. */
export type CheckSummary = Pick<
  Checks,
  'tree' | 'passed' | 'isEmpty' | 'gates' | 'outOfScope' | 'findings' | 'diffstat' | 'proof'
> & { scripts?: RerunScript[]; message?: CommitText | null; files?: string[] };

/** Everything that code can say of a round's candidate. It leaves the clean checkout ready for the reviewers. */
export async function checkRound(context: PlanContext, round: RoundName): Promise<CheckSummary> {
  const checks = readEvidence(context.record, round, 'checks') ?? (await check(context, round));
  saveEvidence(context.record, round, 'checks', checks);
  const { tree, passed, isEmpty, gates, outOfScope, findings, diffstat, proof, scripts } = checks;
  const share = Math.min(1500, Math.ceil(MAX_OUTPUT_IN_HISTORY / gates.filter((gate) => !gate.passed).length) + 1);
  return {
    tree,
    passed,
    isEmpty,
    findings,
    diffstat,
    proof,
    message: checks.message,
    files: checks.changes?.slice(0, MAX_FILES_IN_HISTORY).map(({ path }) => safeText(context, path, 200)),
    scripts: scripts.map(({ id, fails, output }) => ({
      id,
      fails,
      output: fails === false ? '' : excerpt(output, 600),
    })),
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
  const changes = await changesBetween(repository, spec.base, tree);
  const parent = traitsOf(spec).hasExecutor && spec.existing?.parent;
  // Ticks alone are no change. A part of a plan may have nothing to change, as one that only verifies.
  const hasWork = changes.some(({ path }) => path !== spec.tickedList);
  const isEmpty = (!hasWork && !spec.plan.partOf) || (!!parent && tree === (await treeOf(repository, parent)));
  const [{ report, gates, ...beside }, { leaks, notRead }] = await allOrFirstError([
    runAllPasses(context, round, { tree, changes, isEmpty: isEmpty || !hasWork }),
    keepPatch(context, round, tree, changes),
  ]);

  const { extraPaths = [], skipped = [], title = '', description = '' } = readReport(record) ?? {};
  const scope = await scopeOf(context, tree, changes, extraPaths);
  const findings = [
    ...leakFindings(context, leaks),
    ...(await ownFindings(context, { ...report, ...scope, tree, changes, uncaptured, isEmpty })),
  ];
  const criteria = [...spec.plan.deferred.map(({ text }) => text), ...(await openTasksIn(context, tree))];
  const toJudge = [
    ...criteria.map((text) => ({ about: 'criterion' as const, text })),
    ...skipped.slice(0, MAX_SKIPPED).map((text) => ({ about: 'skipped' as const, text })),
  ];
  return dataWithout(leaks, {
    tree,
    passed: gates.every(({ passed }) => passed) && !scope.outOfScope.length && !findings.some(blocks),
    isEmpty,
    gates,
    ...scope,
    ...beside,
    toJudge,
    unruled: Math.max(0, skipped.length - MAX_SKIPPED),
    notRead,
    message:
      title || description
        ? {
            title: oneLine(safeText(context, title), MAX_TITLE),
            description: plain(safeText(context, description, MAX_DESCRIPTION)),
          }
        : null,
    changes,
    proof: null,
    findings,
    diffstat: diffstatOf(changes),
  });
}

/** The gates, and beside them the proof's first passes and the scripts of the round before, each in its own checkout. */
async function runAllPasses(
  context: PlanContext,
  round: RoundName,
  { tree, changes, isEmpty }: { tree: string; changes: FileChange[]; isEmpty: boolean },
): Promise<Pick<Checks, 'gates' | 'probe' | 'scripts' | 'changedChecks'> & { report: GateReport }> {
  const { spec } = context;
  const request = { key: `round-${round}`, tree, setup: spec.setup, gates: spec.gates };
  const gating = runGatesTwice(context, request);
  const havePassed = async (): Promise<boolean> => (await gating).results.every(({ passed }) => passed);
  const mayGoOn = async (): Promise<boolean> => canRunSideBySide(context) || havePassed();
  const probing = async () => {
    const { changedChecks, ...controls } = await controlsFor(context, tree, changes);
    const isWanted = spec.settings.proof !== 'off' && !isEmpty && (await mayGoOn());
    return { changedChecks, found: isWanted ? await probe(context, round, tree, controls) : undefined };
  };
  const rerunning = async () => ((await mayGoOn()) ? rerunScripts(context, round, tree) : []);
  const [report, [{ changedChecks, found }, scripts]] = await allOrFirstError([
    gating,
    runPasses(context, [probing, rerunning]),
  ]);
  await keepAsTrial(context, request, report);

  const gates = report.results.map((result, at): GateResult => {
    const tried = spec.trial?.onBase[at];
    return { flaky: false, ...result, onBase: tried ? (tried.passed ? 'passed' : 'failed') : null };
  });
  return { report, gates, changedChecks, scripts, probe: (await havePassed()) ? found : undefined };
}

/** Saves the patch for the reviewers and the reports. Returns the secrets that it left out, and what no prompt will quote. */
async function keepPatch(
  context: PlanContext,
  round: RoundName,
  tree: string,
  changes: FileChange[],
): Promise<{ leaks: Leak[]; notRead: string[] }> {
  const { repository, record, spec } = context;
  const [leaks, { bytes }, { cut }] = await Promise.all([
    leaksOf(context, tree),
    keptPatch(repository, spec.base, tree),
    reviewGuidance(
      context,
      changes.map(({ path }) => path),
    ),
  ]);
  const file = roundPath(record, round, 'candidate.diff');
  writeAtomically(file, await patchWithout(leaks, bytes));
  const binary = changes.filter(({ insertions }) => insertions === null).map(({ path }) => path);
  return { leaks, notRead: [...new Set([...(await quoteDiff(file)).leftOut, ...binary, ...cut])] };
}
