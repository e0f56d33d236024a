import { exceededLimit } from '../../../plan/markdown/limits.js';
import type { Problem } from '../../../plan/types.js';
import type { Fault } from './checks/fault.js';
import { checkLogs } from './checks/logs.js';
import { checkRecords } from './checks/records.js';
import { checkShape } from './checks/shape.js';
import { checkSignals } from './checks/signals.js';
import { Proposal } from './entries.js';

const MAX_PROBLEMS = 200;

/** Where a proposed plan falls short of its contract. All are warnings, since such a plan can be executed anyway. */
export function lintProposedPlan(text: string): Problem[] {
  return faultsOf(text)
    .slice(0, MAX_PROBLEMS)
    .map(({ line, message }) => ({ severity: 'warning', line, message }));
}

export function faultsOf(given: string): Fault[] {
  const text = given.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const tooLarge = exceededLimit(text);
  if (tooLarge) return [tooLarge];
  const plan = new Proposal(text);
  return [checkShape, checkLogs, checkRecords, checkSignals]
    .flatMap((check) => [...check(plan)])
    .sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}
