import { posix } from 'node:path';
import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { withoutGitHubMarks } from '../../base/text/commit-text.js';
import { listOf, oneLine, squeeze } from '../../base/text/plain.js';
import { blocks } from '../../model/status/findings.js';
import type { Waiver } from '../../model/status/run.js';
import { REVIEWERS } from '../../model/status/run.js';
import { commandLineOf } from '../../plan/gates/gate.js';
import { checkScope } from '../../plan/scope.js';
import type { Gate } from '../../plan/types.js';
import type { RunRecord } from '../../system/store/records.js';
import { lastRound, readEvidence } from './evidence.js';
import type { RoundFinding } from './objections.js';
import { findingsOf } from './objections.js';
import { otherPlansAmong } from './other-plans.js';
import type { PlanSpec } from './spec.js';

export interface WaiverRequest {
  /** Gates' commands, paths and the ids of findings. */
  waive: string[];
  reason?: string;
}

/**
 * The waivers that a request names. Each must be one of the gates, a changed path that the scope does not allow, or a
 * finding of the earlier run's last round.
 */
export function resolveWaivers(
  { spec, changed, earlier }: { spec: PlanSpec; changed: string[]; earlier: RunRecord },
  { waive, reason = '' }: WaiverRequest,
  env: Env,
): Waiver[] {
  const { outOfScope } = checkScope(spec.plan, changed, [], otherPlansAmong(spec, changed));
  const source = { env, repository: spec.repository };
  const why = oneLine(safeText(source, reason), 500);
  return waive.flatMap((name): Waiver[] => {
    const spellings = (gate: Gate): string[] => [commandLineOf(gate), safeText(source, commandLineOf(gate))];
    const gate = spec.gates.find((one) => spellings(one).map(squeeze).includes(squeeze(name)));
    if (gate) return [{ kind: 'gate', what: commandLineOf(gate), reason: why }];
    const path = posix.normalize(name);
    if (outOfScope.includes(path)) return [{ kind: 'path', what: path, reason: why }];
    if (/^F\d+$/i.test(name)) {
      const { id, source: reviewer, problem, origin } = findingToWaive(earlier, name.toUpperCase());
      const what = `${id} of ${earlier.id} (${reviewer}: ${withoutGitHubMarks(oneLine(safeText(source, problem), 200))})`;
      return [{ kind: 'finding', what, reason: why, finding: origin }];
    }

    const gates = spec.gates.map((one) => `\`${oneLine(commandLineOf(one))}\``);
    const choices = `Gates: ${listOf(gates) || 'none'}. Paths: ${listOf(outOfScope) || 'none'}.`;
    const fault = `"${oneLine(name)}" is no gate, no changed path outside the scope and no finding's id, such as F1.`;
    throw new Refusal('bad_waiver', safeText(source, `${fault} Name one of these. ${choices}`, 3000));
  });
}

/** The gates that are left, and the waivers that still concern something. Of two for one thing, the later counts. */
export function applyWaivers(gates: Gate[], given: Waiver[]): { gates: Gate[]; waivers: Waiver[] } {
  const lines = new Set(gates.map(commandLineOf));
  const waivers = [...new Map(given.map((waiver) => [`${waiver.kind} ${waiver.what}`, waiver])).values()].filter(
    ({ kind, what }) => kind !== 'gate' || lines.has(what),
  );
  const isWaived = (gate: Gate): boolean =>
    waivers.some(({ kind, what }) => kind === 'gate' && what === commandLineOf(gate));
  return { gates: gates.filter((gate) => !isWaived(gate)), waivers };
}

function findingToWaive(record: RunRecord, id: string): RoundFinding {
  const round = lastRound(record);
  const isReviewed = round && REVIEWERS.every((reviewer) => readEvidence(record, round, reviewer));
  const refuse = (why: string): never => {
    throw new Refusal('bad_waiver', `${id} cannot be waived: ${why}`);
  };
  if (!isReviewed)
    return refuse(`the last round of ${record.id} has no answer from both reviewers. Recheck it without that waiver.`);

  const findings = findingsOf(record, round);
  const finding = findings.find((one) => one.id === id);
  if (finding?.source === 'checks') return refuse("it is a finding of Improve's own checks. Fix it in the worktree.");
  if (finding && blocks(finding)) return finding;
  const open = findings.filter((one) => one.origin && blocks(one)).flatMap((one) => one.id ?? []);
  const choices = open.length ? `These do: ${listOf(open, 30)}.` : 'No finding does.';
  return refuse(`it does not block the last round of ${record.id}. ${choices}`);
}
