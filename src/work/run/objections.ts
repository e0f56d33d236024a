// What was held against a round's candidate: in full for agents, and bounded for the status.

import { entryAt } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { excerpt } from '../../base/text/excerpt.js';
import { listOf } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { bullets, quoteList } from '../../engine/prompts.js';
import type { ReviewReply } from '../../model/replies.js';
import { notesOnFinding, placeOf } from '../../model/status/findings.js';
import type { Finding, RoundName, Waiver } from '../../model/status/run.js';
import { REVIEWERS } from '../../model/status/run.js';
import type { RunRecord } from '../../system/store/records.js';
import { readEvidence, roundPath } from './evidence.js';
import type { FailedScript, PlanSpec } from './spec.js';
import { waiversOf } from './spec.js';
import { isWaived, keyOfFinding } from './verdicts.js';

const SEVERITIES = ['BLOCKER', 'MAJOR', 'MINOR'];
const MAX_FINDINGS_IN_HISTORY = 15;

/** A finding in its full length. */
export interface RoundFinding extends Finding {
  /** Set for a reviewer's. */
  origin?: Waiver['finding'];
}

/** In the order of the status, and with its ids. Those that the status has no room for come last, and have none. */
export function findingsOf(record: RunRecord, round: RoundName): RoundFinding[] {
  const tested = readEvidence(record, round, 'tested') ?? {};
  const waivers = waiversOf(record.spec<PlanSpec>());
  const reviews = REVIEWERS.map((source) => {
    const review = readEvidence(record, round, source);
    if (!review) return [];
    return bySeverity(review.reply.findings).map((finding): RoundFinding => {
      const origin = { tree: review.tree, job: review.job, key: keyOfFinding(finding) };
      const waived = isWaived(review, finding, waivers);
      return { ...finding, source, origin, ...tested[origin.key], ...(waived && { waived }) };
    });
  });
  const numbered = [
    ...(readEvidence(record, round, 'checks')?.findings ?? []),
    ...reviews.flatMap((findings) => findings.slice(0, MAX_FINDINGS_IN_HISTORY)),
  ];
  const before = round === '1' ? 0 : countInFirstRound(record);
  return [
    ...numbered.map((finding, at) => ({ ...finding, id: `F${before + at + 1}` })),
    ...reviews.flatMap((findings) => findings.slice(MAX_FINDINGS_IN_HISTORY)),
  ];
}

/** For the revision and the next reviewers. Empty if there was nothing. */
export function describeObjections(record: RunRecord, round: RoundName): string {
  const { gates = [], outOfScope = [] } = readEvidence(record, round, 'checks') ?? {};
  const ofScope = `[scope] These paths are outside the plan's scope, and were not declared or cannot be: ${listOf(outOfScope, 200)}`;
  const objections = [
    ...gates
      .filter(({ passed }) => !passed)
      .map(({ command, detail, output }) => `[gate] \`${command}\`: ${detail}\n${output}`.trim()),
    ...(outOfScope.length ? [ofScope] : []),
    ...findingsOf(record, round).map(describeFinding),
  ];
  return bullets(objections, '');
}

export function failedScriptsOf(record: RunRecord, round: RoundName): FailedScript[] {
  return findingsOf(record, round).flatMap(({ id, problem, script, reproduced }) =>
    id && script && reproduced ? [{ id, problem, script }] : [],
  );
}

/** Empty if there are none. */
export function describeWaivers(spec: PlanSpec): string {
  return quoteList(
    'waivers',
    waiversOf(spec).map(({ kind, what, reason }) => `The ${kind} \`${what}\`: ${reason}`),
  );
}

/** The most severe findings of a reply, bounded and without secrets. */
export function safeFindings(context: StepContext, source: Finding['source'], { findings }: ReviewReply): Finding[] {
  return bySeverity(findings)
    .slice(0, MAX_FINDINGS_IN_HISTORY)
    .map((finding) => safeFinding(context, { ...finding, source }));
}

export function safeFinding(context: StepContext, { origin: _, ...finding }: RoundFinding): Finding {
  const { source, file, problem, fix, script, output } = finding;
  // Improve's own are bounded where they are made.
  if (source === 'checks') return finding;
  return {
    ...finding,
    file: file ? safeText(context, file, 300) : null,
    problem: safeText(context, problem),
    fix: safeText(context, fix, 600),
    ...(script && { script: safeText(context, script, 600) }),
    ...(output && { output: excerpt(output, 600) }),
  };
}

function bySeverity<T extends Pick<Finding, 'severity'>>(findings: T[]): T[] {
  return findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** The owner's own request counts as a finding. */
function countInFirstRound(record: RunRecord): number {
  return (
    findingsOf(record, '1').filter(({ id }) => id).length + Number(!!entryAt(roundPath(record, '1', 'request.md')))
  );
}

function describeFinding(finding: Finding): string {
  const { id, severity, source, problem, fix, script, output } = finding;
  const label = [id, severity, source, ...notesOnFinding(finding)].filter(Boolean).join(', ');
  return [
    `${`[${label}] ${placeOf(finding)}`.trim()}: ${problem}`,
    `Suggested fix: ${fix}`,
    script && `Its script:\n${script}`,
    output && `What that printed:\n${output}`,
  ]
    .filter(Boolean)
    .join('\n');
}
