import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { bullets, quote } from '../../engine/prompts.js';
import type { ReviewReply } from '../../model/replies.js';
import { type Finding, REVIEWERS, type RoundName } from '../../model/status/run.js';
import type { RunRecord } from '../../system/store/records.js';
import { readEvidence } from './evidence.js';
import type { PlanSpec } from './spec.js';

const SEVERITIES = ['BLOCKER', 'MAJOR', 'MINOR'];
const MAX_FINDINGS_IN_HISTORY = 15;

/** Everything that was held against a round's candidate, in full, for the revision and the next reviewers. */
export function describeObjections(record: RunRecord, round: RoundName): string {
  const checks = readEvidence(record, round, 'checks');
  const reviewed = REVIEWERS.flatMap((source) =>
    (readEvidence(record, round, source)?.reply.findings ?? []).map((finding) => ({ ...finding, source })),
  );
  return bullets([
    ...(checks?.gates ?? [])
      .filter(({ passed }) => !passed)
      .map(({ command, detail, output }) => `[gate] \`${command}\`: ${detail}\n${output}`.trim()),
    ...(checks?.outOfScope.length
      ? [
          `[scope] These paths are outside the plan's scope, and were not declared or cannot be: ${listOf(checks.outOfScope, 200)}`,
        ]
      : []),
    ...[...(checks?.findings ?? []), ...reviewed].map(describeFinding),
  ]);
}

export function describeWaivers({ existing }: PlanSpec): string {
  const waivers = (existing?.waivers ?? []).map(({ kind, what, reason }) => `The ${kind} \`${what}\`: ${reason}`);
  return waivers.length ? quote('waivers', bullets(waivers)) : 'None.';
}

/** The most severe findings of a reply, bounded and without secrets. */
export function safeFindings(context: StepContext, source: Finding['source'], { findings }: ReviewReply): Finding[] {
  return findings
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .slice(0, MAX_FINDINGS_IN_HISTORY)
    .map(({ file, problem, fix, ...rest }) => ({
      ...rest,
      source,
      file: file ? safeText(context, file, 300) : null,
      problem: safeText(context, problem),
      fix: safeText(context, fix, 600),
    }));
}

function describeFinding({ severity, source, file, line, problem, fix }: Finding): string {
  const place = file ? ` ${file}${line ? `:${line}` : ''}` : '';
  return `[${severity}, ${source}]${place}: ${problem}\nSuggested fix: ${fix}`;
}
