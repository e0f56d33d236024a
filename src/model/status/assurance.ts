// How far an approval can be trusted, in the same words for the terminal, the reports, the web UI and the commit.

import { describeProof, isJudged, isWeak, withVerdict } from './attention.js';
import type { GateResult, Shown } from './run.js';

export interface Assurance {
  label: 'Attention' | 'Evidence' | 'Judged, not run';
  items: string[];
}

/** Empty parts are left out. */
export function assurancesOf({ attention, proof, rulings }: Shown): Assurance[] {
  const judged = rulings.filter((ruling) => ruling.about !== 'path' && isJudged(ruling));
  const parts: Assurance[] = [
    { label: 'Attention', items: attention.map(({ text }) => text) },
    { label: 'Evidence', items: proof && !isWeak(proof) ? [describeProof(proof)] : [] },
    {
      label: 'Judged, not run',
      items: judged.map((ruling) => `${ruling.about === 'skipped' ? 'Skipped: ' : ''}${withVerdict(ruling)}`),
    },
  ];
  return parts.filter(({ items }) => items.length);
}

/** What a gate's tick does not say. */
export function noteOnGate({ flaky, passed, onBase }: GateResult): string {
  if (flaky) return 'flaky: failed once, then passed';
  return passed && onBase === 'failed' ? 'failed on the base' : '';
}
