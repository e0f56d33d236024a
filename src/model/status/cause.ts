// Why a round was not approved, in the same words for the terminal, the reports and the index.

import { listOf, oneLine } from '../../base/text/plain.js';
import { blocks } from './findings.js';
import type { Round } from './run.js';
import type { Cause } from './words.js';

const CAUSES: Record<Cause, string> = {
  gate: 'failed gate',
  scope: 'forbidden edit',
  review: 'review finding',
  empty: 'no change',
};

/** The first that applies. */
export function causeOf(round: Round | undefined): Cause {
  if (round?.gates.some(({ passed }) => !passed)) return 'gate';
  // Of code's own findings, only those about edits that no commit may hold name a file.
  const cannotBeHeld = round?.findings.some((found) => found.source === 'checks' && blocks(found) && found.file);
  if (round?.outOfScope.length || cannotBeHeld) return 'scope';
  return round?.reviewed ? 'review' : 'empty';
}

/** A reason in a few plain words. */
export function reasonInWords({ reason, cause }: { reason: string | null; cause?: Cause | null }): string {
  return cause ? CAUSES[cause] : (reason ?? '').replace(/[^a-z]+/g, ' ');
}

/** What stands against a round, in a sentence or two. */
export function describeCause(round: Round | undefined, { namesRedBase = false } = {}): string {
  const { gates = [], outOfScope = [], findings = [], reviewed = false } = round ?? {};
  const [gate, ...otherGates] = gates.filter(({ passed }) => !passed);
  const [finding, ...otherFindings] = findings.filter(blocks);
  const more = ({ length }: unknown[]): string => (length ? ` (and ${length} more)` : '');
  const sentences = [
    gate && `The gate \`${oneLine(gate.command, 120)}\` fails${more(otherGates)}: ${oneLine(gate.detail)}.`,
    namesRedBase && gate?.onBase === 'failed' && 'It fails on the base too, without this change.',
    outOfScope.length > 0 && `Outside the plan's scope: ${listOf(outOfScope, 5)}.`,
    finding &&
      `${finding.source === 'checks' ? '' : `The ${finding.source} objects${finding.id ? ` in ${finding.id}` : ''}${more(otherFindings)}: `}${oneLine(finding.problem, 300)}`,
  ].filter(Boolean);
  return sentences.join(' ') || (reviewed ? 'A reviewer asks for a revision.' : 'Nothing was changed.');
}
