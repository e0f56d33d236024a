import { posix } from 'node:path';
import { Refusal } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { listOf, oneLine, squeeze } from '../../base/text/plain.js';
import type { Waiver } from '../../model/status/run.js';
import { commandLineOf } from '../../plan/gates/gate.js';
import { checkScope } from '../../plan/scope.js';
import type { Gate } from '../../plan/types.js';
import type { PlanSpec } from './spec.js';

export interface WaiverRequest {
  /** Gates' commands and paths. */
  waive: string[];
  reason?: string;
}

/** The waivers that a request names. Each must be one of the gates, or a changed path that the scope does not allow. */
export function resolveWaivers(
  spec: PlanSpec,
  changed: string[],
  { waive, reason = '' }: WaiverRequest,
  env: Env,
): Waiver[] {
  const { outOfScope } = checkScope(spec.plan, changed);
  const source = { env, repository: spec.repository };
  const why = oneLine(safeText(source, reason), 500);
  return waive.flatMap((name): Waiver[] => {
    const spellings = (gate: Gate): string[] => [commandLineOf(gate), safeText(source, commandLineOf(gate))];
    const gate = spec.gates.find((one) => spellings(one).map(squeeze).includes(squeeze(name)));
    if (gate) return [{ kind: 'gate', what: commandLineOf(gate), reason: why }];
    const path = posix.normalize(name);
    if (outOfScope.includes(path)) return [{ kind: 'path', what: path, reason: why }];

    const gates = spec.gates.map((one) => `\`${oneLine(commandLineOf(one))}\``);
    const choices = `Gates: ${listOf(gates) || 'none'}. Paths: ${listOf(outOfScope) || 'none'}.`;
    const fault = `"${oneLine(name)}" is neither a gate nor a changed path outside the scope, and a finding cannot be waived.`;
    throw new Refusal('bad_waiver', safeText(source, `${fault} Name one of these. ${choices}`, 3000));
  });
}

/** The gates that are left, and the waivers that still concern something. Of two for one thing, the later counts. */
export function applyWaivers(gates: Gate[], given: Waiver[]): { gates: Gate[]; waivers: Waiver[] } {
  const lines = new Set(gates.map(commandLineOf));
  const waivers = [...new Map(given.map((waiver) => [`${waiver.kind} ${waiver.what}`, waiver])).values()].filter(
    ({ kind, what }) => kind === 'path' || lines.has(what),
  );
  const isWaived = (gate: Gate): boolean =>
    waivers.some(({ kind, what }) => kind === 'gate' && what === commandLineOf(gate));
  return { gates: gates.filter((gate) => !isWaived(gate)), waivers };
}
