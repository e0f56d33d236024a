// How a run looks in Temporal's web UI.
import { setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import { isBatch } from '../src/batch/status.js';
import { isRun, type Status, tokensSpent } from '../src/run/status.js';
import { markdownText, oneLine } from '../src/text/plain.js';
import { SEARCH_ATTRIBUTES } from './inputs.js';

const MAX_ROWS = 30;

export function show(status: Status, before: Status | null, searchable: boolean): void {
  setCurrentDetails(details(status));
  if (!searchable) return;
  const [now, then] = [attributes(status), before && attributes(before)];
  const changed = SEARCH_ATTRIBUTES.filter((name) => now[name] !== (then?.[name] ?? null));
  if (changed.length)
    upsertSearchAttributes(changed.map((name) => ({ key: { name, type: 'KEYWORD' }, value: now[name] })));
}

export function summaryOf(title: string): string {
  return markdownText(oneLine(title, 120));
}

function attributes(status: Status): Record<(typeof SEARCH_ATTRIBUTES)[number], string | null> {
  return {
    ImproveRepository: status.repository.slice(-255),
    ImprovePlan: isRun(status) ? status.plan.id.slice(0, 255) : null,
    ImprovePhase: status.phase,
    ImproveOutcome: status.outcome,
    ImproveReason: status.reason,
  };
}

function details(status: Status): string {
  const text = (value: string): string => markdownText(oneLine(value, 600));
  const signals = status.moves.filter((move) => move !== 'repair').map((move) => `\`${move}\``);
  const rows = isBatch(status)
    ? status.entries.map(({ run, state, reason }) => `${run}: ${reason ?? state}`)
    : isRun(status)
      ? status.rounds.flatMap(({ name, verdict, gates, findings }) => [
          `Round ${name}: ${verdict}, ${gates.filter(({ passed }) => passed).length} of ${gates.length} gates passed`,
          ...findings.map(({ severity, problem }) => `${severity}: ${problem}`),
        ])
      : [];
  return [
    `**${[status.phase, status.outcome, status.reason]
      .filter(Boolean)
      .map((word) => text(String(word)))
      .join(' · ')}**`,
    status.detail && text(status.detail),
    status.retryAt && `Goes on by itself at ${status.retryAt}.`,
    signals.length && `To go on, send the Signal ${signals.join(' or ')}.`,
    rows
      .slice(0, MAX_ROWS)
      .map((row) => `- ${text(row)}`)
      .join('\n'),
    rows.length > MAX_ROWS && `and ${rows.length - MAX_ROWS} more`,
    isRun(status) && status.checkpoint && `Checkpoint \`${status.checkpoint}\` on ${text(status.branch)}`,
    `${tokensSpent(status.usage)} tokens, on ${text(status.host)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
