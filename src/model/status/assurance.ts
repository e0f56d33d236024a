// How far an approval can be trusted, in the same words for the terminal, the reports, the web UI and the commit.

import { listOf, oneLine } from '../../base/text/plain.js';
import type { GateResult, Proof, Round, Ruling, RunStatus, Shown } from './run.js';

export interface Assurance {
  label: 'Proved' | 'Not proved' | 'Judged, not run' | 'Not checked' | 'Skipped' | 'Waived' | 'Beyond the plan';
  items: string[];
}

const VERDICTS = { MET: 'met', UNMET: 'not met', NEEDS_PERSON: 'needs you' };

/** What was proved, what was only judged, what was skipped and what went beyond the plan. Empty parts are left out. */
export function assurancesOf(
  run: Shown & Pick<RunStatus, 'deferred' | 'waivers'> & { rounds: Pick<Round, 'gates'>[] },
): Assurance[] {
  const { proof, rulings, deferred, extraPaths } = run;
  const about = (what: Ruling['about']): Ruling[] => rulings.filter((ruling) => ruling.about === what);
  const judged = about('criterion').filter(({ verdict }) => verdict === 'MET' || verdict === 'UNMET');
  const withVerdict = ({ text, verdict }: Ruling): string =>
    verdict ? `${text} (advisor: ${VERDICTS[verdict]})` : text;
  const withReason = (path: string): string => {
    const why = about('path').find(({ text }) => text === path)?.evidence;
    return why ? `${path}: ${why}` : path;
  };
  const parts: Assurance[] = [
    {
      label: proof?.proven ? 'Proved' : 'Not proved',
      items: proof ? describeProof(proof, run.rounds.at(-1)?.gates ?? []) : [],
    },
    { label: 'Judged, not run', items: judged.map(withVerdict) },
    { label: 'Not checked', items: deferred.filter((text) => !judged.some((ruling) => ruling.text === text)) },
    { label: 'Skipped', items: about('skipped').map(withVerdict) },
    { label: 'Waived', items: run.waivers.map(({ what, reason }) => `${what}: ${reason}`) },
    { label: 'Beyond the plan', items: extraPaths.map(withReason) },
  ];
  return parts.filter(({ items }) => items.length);
}

/** A flaky gate may have been red on the base by chance. */
export function wentGreen({ onBase, passed, flaky }: GateResult): boolean {
  return onBase === 'failed' && passed && !flaky;
}

export function describeProof({ proven, newTests, oldTests }: Proof, gates: GateResult[]): string[] {
  const turned = gates.filter(wentGreen).map(({ command }) => `\`${oneLine(command, 80)}\``);
  return [
    turned.length > 0 &&
      `${listOf(turned, 3)} failed on the base, and ${turned.length > 1 ? 'pass' : 'passes'} on the change.`,
    newTests === 'fail_on_base' && 'Its tests fail on the base, and pass on the change.',
    newTests === 'pass_on_base' && 'Its tests pass without the rest of the change.',
    !proven && !newTests && 'No gate tells the change from its base.',
    oldTests === 'fail' && 'Tests that it edits or deletes fail on the change, as the base has them.',
  ].filter((line) => line !== false);
}

/** What a gate's tick does not say. */
export function noteOnGate(gate: GateResult): string {
  return gate.flaky ? 'flaky: failed once, then passed' : wentGreen(gate) ? 'failed on the base' : '';
}
