// A finding may carry a script that fails because of the fault. Its result never removes or weakens the finding.

import { posix, resolve } from 'node:path';
import { entryAt, isInside, readJsonIfWhole, writeJson } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { withoutPassingTests } from '../../base/text/passing-tests.js';
import { oneLine, singleQuoted } from '../../base/text/plain.js';
import { sidePath } from '../../engine/checkouts.js';
import { outputOf } from '../../engine/command.js';
import { GatePass } from '../../engine/gate-pass.js';
import { blocks } from '../../model/status/findings.js';
import type { Finding, RerunScript, RoundName, Shown } from '../../model/status/run.js';
import { barePath } from '../../plan/paths.js';
import { CommitFiles } from '../../system/git/commit-files.js';
import type { Checks, Evidence } from '../../work/run/evidence.js';
import { readEvidence, saveEvidence } from '../../work/run/evidence.js';
import { failedScriptsOf, findingsOf, safeFinding } from '../../work/run/objections.js';
import { shownBy } from '../../work/run/shown.js';
import type { PlanContext } from '../../work/run/spec.js';

const MAX_SCRIPTS = 20;
const MAX_OUTPUT = 3000;
const CANNOT_START = [126, 127];

type Outcome = Pick<RerunScript, 'fails' | 'output'>;

export interface Examined extends Shown {
  findings: Finding[];
  moreFindings: number;
}

/** Runs the scripts of a round's findings, looks for the places that they cite, and sums the round up. */
export async function examine(context: PlanContext, round: RoundName): Promise<Examined> {
  const { record, spec } = context;
  if (!readEvidence(record, round, 'tested')) await testFindings(context, round);
  const findings = findingsOf(record, round);
  const canSurvive = round !== '1' || !!spec.existing?.objections;
  return {
    ...shownBy(context, round),
    findings: findings
      .filter(({ id }) => id)
      .map((finding) => ({ ...safeFinding(context, finding), survived: canSurvive && finding.survived })),
    moreFindings: findings.filter(({ id }) => !id).length,
  };
}

/** Those that failed in the round before, on this round's tree. */
export async function rerunScripts(context: PlanContext, round: RoundName, tree: string): Promise<Checks['scripts']> {
  const earlier = round === '1' ? (context.spec.existing?.scripts ?? []) : failedScriptsOf(context.record, '1');
  const results: Checks['scripts'] = [];
  for (const { id, problem, script } of earlier)
    results.push({ id, problem, ...(await runScript(context, tree, script)) });
  return results;
}

async function testFindings(context: PlanContext, round: RoundName): Promise<void> {
  const { record, repository, spec } = context;
  const { tree } = readEvidence(record, round, 'checks') as Checks;
  const versions = [tree, spec.base].map((treeish) => new CommitFiles(repository, treeish));
  const findings = findingsOf(record, round).filter(({ origin }) => origin);
  const scripts = [...findings.filter(blocks), ...findings].flatMap(({ script }) => (script?.trim() ? [script] : []));
  const outcomes = new Map<string | null | undefined, Outcome>();
  for (const script of [...new Set(scripts)].slice(0, MAX_SCRIPTS))
    outcomes.set(script, await runScript(context, tree, script));

  const tested: Evidence['tested'] = {};
  for (const finding of findings) {
    const { fails = null, output } = outcomes.get(finding.script) ?? {};
    const notThere = await missingPlace(finding, versions, sidePath(context, 'clean'));
    tested[finding.origin?.key as string] = { reproduced: fails, output, notThere };
  }
  saveEvidence(record, round, 'tested', tested);
}

/** Each starts from the state after setup, so that none can make another fail. Asking again runs nothing. */
async function runScript(context: PlanContext, tree: string, script: string): Promise<Outcome> {
  const key = `script-${sha256(tree + script).slice(0, 12)}`;
  const file = context.record.path('gates', `${key}.json`);
  const known = readJsonIfWhole<Outcome>(file);
  if (known) return known;

  const pass = await GatePass.open(context, { key, tree, setup: context.spec.setup, side: 'script' });
  const run = async (): Promise<Outcome> => {
    const failure = await pass.prepare();
    if (failure) return { fails: null, output: failure };
    // Bash exits 2 for a script that it cannot read, as a script that has found the fault may.
    const word = singleQuoted(script.replaceAll('\0', ''));
    const line = `bash --norc -n -c ${word} || exit 126; exec bash --norc -c ${word}`;
    const ran = await pass.runLine(line, {
      key: `${pass.progress.jobs}-run`,
      label: `a finding's script: ${oneLine(script)}`,
    });
    const output = outputOf(context, ran, MAX_OUTPUT, withoutPassingTests);
    if (ran.exitCode === null) return { fails: null, output: `It ${ran.ending}.\n${output}`.trim() };
    return { fails: CANNOT_START.includes(ran.exitCode) ? null : ran.exitCode !== 0, output };
  };
  const outcome = await run().finally(() => pass.close());
  writeJson(file, outcome);
  return outcome;
}

/** A finding may cite what the change has deleted. */
async function missingPlace(
  { file, line }: Finding,
  versions: CommitFiles[],
  root: string,
): Promise<Finding['notThere']> {
  if (!file) return undefined;
  const path = posix.normalize(barePath(file.replace(`${root}/`, '')));
  let isAFile = false;
  for (const files of versions) {
    const paths = await files.paths();
    if (!paths.has(path)) continue;
    isAFile = true;
    if (!line || line <= ((await files.read(path)) ?? '').split('\n').length) return undefined;
  }
  if (isAFile) return 'line';
  // A folder, or a file that setup has made.
  return isInside(root, resolve(root, path)) && entryAt(resolve(root, path)) ? undefined : 'file';
}
