// The wording that the Markdown and the page share.

import { duration } from '../../base/text/duration.js';
import { countOf } from '../../base/text/plain.js';
import { reasonInWords } from '../../model/status/cause.js';
import type { Finding, Round } from '../../model/status/run.js';
import { inDollars, tokensSpent, type Usage } from '../../model/usage.js';
import { type Account, type PlanAccount, type RunAccount, type Standing, standingOf } from './account.js';

export const STANDINGS: Record<Standing, string> = {
  approved: 'Approved',
  done: 'Done',
  waiting: 'Waiting',
  blocked: 'Blocked',
  stopped: 'Stopped',
  working: 'Working',
  cancelled: 'Cancelled',
  skipped: 'Skipped',
  pending: 'Pending',
};

export const SOURCES: Record<Finding['source'], string> = {
  advisor: 'advisor pass',
  critic: 'critic',
  scrutiny: 'plan critic',
  checks: 'checks',
  person: 'owner',
};

export const ROUND_VERDICTS: Record<Round['verdict'], string> = {
  APPROVE: 'approved',
  REVISE: 'sent back',
  BLOCK: 'blocked',
};

/** Such as "Blocked: failed gate". */
export function verdictOf(ending: Pick<PlanAccount, 'standing' | 'reason' | 'cause'>): string {
  const { standing, reason } = ending;
  return reason && reason !== standing ? `${STANDINGS[standing]}: ${reasonInWords(ending)}` : STANDINGS[standing];
}

/** How many plans stand where, leaving out the zeros. */
export function tally(plans: PlanAccount[]): [Standing, number][] {
  return (Object.keys(STANDINGS) as Standing[])
    .map((standing): [Standing, number] => [standing, plans.filter((plan) => plan.standing === standing).length])
    .filter(([, count]) => count > 0);
}

/** A batch's own verdict is from when it ended, and its runs may have moved since, so its plans speak for it. */
export function headline(account: Account): string {
  const { kind, plans, reason, cause, detail, phase } = account;
  if (kind !== 'batch' || !plans.length)
    return [`${verdictOf({ standing: standingOf(account), reason, cause })}.`, detail].filter(Boolean).join(' ');
  const counts = tally(plans).map(([standing, count]) => `${count} ${standing}`);
  const state =
    phase !== 'finished' ? 'Still running: ' : reason ? `Ended early (${reason.replaceAll('_', ' ')}): ` : '';
  return `${state}${counts.join(', ')}.`;
}

export function roundTitle({ name }: Round): string {
  return name === 'repair' ? 'Repair' : `Round ${name}`;
}

export function gateScore({ rounds }: RunAccount): string {
  const gates = rounds.at(-1)?.gates;
  return gates ? `${gates.filter(({ passed }) => passed).length}/${gates.length}` : '';
}

export function changeOf({ diffstat }: Pick<RunAccount, 'diffstat'>): string {
  return diffstat ? `${countOf(diffstat.files, 'file')}, +${diffstat.insertions} −${diffstat.deletions}` : '';
}

export function tokenCount(usage: Usage): string {
  return number(tokensSpent(usage));
}

export function tokenDetail(usage: Usage): string {
  const { inputTokens, cachedInputTokens, outputTokens } = usage;
  const parts = `${number(inputTokens - cachedInputTokens)} in, ${number(outputTokens)} out`;
  return `${countOf(tokensSpent(usage), 'token')} (${parts}${cachedInputTokens ? `, besides ${number(cachedInputTokens)} cached` : ''})${inDollars(usage)}`;
}

export function timeTaken({ startedAt, updatedAt }: Pick<Account, 'startedAt' | 'updatedAt'>): string {
  return duration(Date.parse(updatedAt) - Date.parse(startedAt));
}

export function moment(time: string): string {
  return `${time.slice(0, 16).replace('T', ' ')} UTC`;
}

function number(value: number): string {
  return value.toLocaleString('en-US');
}
