// The one short list of reasons to read a change before landing it. MINOR findings and notes are not among them,
// since nearly every change has some.

import { listOf, oneLine } from '../../base/text/plain.js';
import { describeRerun } from './findings.js';
import type { Attention, Proof, RerunScript, Ruling, RunStatus, Shown } from './run.js';

const MAX_OF_A_KIND = 10;
const VERDICTS = { MET: 'met', UNMET: 'not met', NEEDS_PERSON: 'needs you' };

/** The lists come from a round's files. Earlier releases kept none. */
export interface AttentionFacts extends Omit<Shown, 'attention'>, Pick<RunStatus, 'deferred' | 'waivers'> {
  /** Test files of the base that the change edits or deletes. */
  editedTests?: string[];
  /** Those of them from which it only takes away. */
  shrunkTests?: string[];
  changedChecks?: string[];
  notRead?: string[];
  scripts?: (RerunScript & { problem: string })[];
}

export function attentionOf(facts: AttentionFacts): Attention[] {
  const { proof, rulings, deferred, extraPaths, waivers, changedChecks = [], notRead = [], scripts = [] } = facts;
  const about = (what: Ruling['about']): Ruling[] => rulings.filter((ruling) => ruling.about === what);
  const judged = new Set(
    about('criterion')
      .filter(isJudged)
      .map(({ text }) => text),
  );
  const reasonFor = (path: string) => about('path').find(({ text }) => text === path)?.evidence;

  const texts: Record<Attention['kind'], string[]> = {
    waived: waivers.map(
      ({ kind, what, reason }) => `${kind === 'finding' ? 'Overruled' : 'Waived'}: ${what}: ${reason}`,
    ),
    still_fails: scripts
      .filter(({ fails }) => fails)
      .map((script) => `${describeRerun(script)}: ${oneLine(script.problem, 200)}`),
    old_tests: describeOldTests(facts),
    checks_changed: changedChecks.length ? [`It changes how the gates check it: ${listOf(changedChecks, 5)}.`] : [],
    weak_evidence: proof && isWeak(proof) ? [describeProof(proof)] : [],
    not_read: notRead.length ? [`Not quoted to the reviewers: ${listOf(notRead, 5)}.`] : [],
    not_checked: [
      ...deferred.filter((text) => !judged.has(text)).map((text) => `Not checked: ${text}`),
      ...about('skipped')
        .filter((ruling) => !isJudged(ruling))
        .map((ruling) => `Skipped: ${withVerdict(ruling)}`),
    ],
    beyond_plan: extraPaths.map((path) => `Beyond the plan: ${[path, reasonFor(path)].filter(Boolean).join(': ')}`),
  };
  return (Object.keys(texts) as Attention['kind'][]).flatMap((kind) =>
    shortened(texts[kind]).map((text) => ({ kind, text })),
  );
}

export function isWeak({ proven, by }: Proof): boolean {
  return !proven || by === 'search';
}

export function describeProof({ proven, by, gate, newTests }: Proof): string {
  const command = gate ? `\`${oneLine(gate, 80)}\`` : 'a gate';
  if (by === 'tests') return `The gates notice the change: ${command} fails without its edits.`;
  if (by === 'new_files')
    return `The gates notice its new files: ${command} fails without them, as a bare import would.`;
  if (by === 'search') return `Only a search notices the change: ${command} fails without it.`;
  if (proven) return 'A gate failed on the base, and passes on the change.';
  return `No gate notices the change${newTests === 'pass_on_base' ? ': its tests pass without it' : ''}.`;
}

export function isJudged({ verdict }: Ruling): boolean {
  return verdict === 'MET' || verdict === 'UNMET';
}

export function withVerdict({ text, verdict }: Ruling): string {
  return verdict ? `${text} (advisor: ${VERDICTS[verdict]})` : text;
}

function describeOldTests({ proof, editedTests = [], shrunkTests = [] }: AttentionFacts): string[] {
  const names = editedTests.length ? `: ${listOf(editedTests, 5)}` : '';
  if (proof?.oldTests === 'fail') return [`Tests that it edits or deletes fail on it, as they were before${names}.`];
  return shrunkTests.length ? [`It removes tests: ${listOf(shrunkTests, 5)}.`] : [];
}

function shortened(texts: string[]): string[] {
  if (texts.length <= MAX_OF_A_KIND) return texts;
  return [...texts.slice(0, MAX_OF_A_KIND - 1), `And ${texts.length - MAX_OF_A_KIND + 1} more like that.`];
}
