import { duration } from '../../base/text/duration.js';
import { textWidth } from '../../base/text/width.js';
import { reasonInWords } from '../../model/status/cause.js';
import type { Status } from '../../model/status/common.js';
import type { Cause } from '../../model/status/words.js';
import { inDollars, tokensSpent, type Usage } from '../../model/usage.js';
import type { Style } from './style.js';

export function elapsed({ phase, startedAt, updatedAt }: Status): string {
  const isStill = phase === 'finished' || phase === 'waiting';
  return duration((isStill ? Date.parse(updatedAt) : Date.now()) - Date.parse(startedAt));
}

/** The figure that a budget counts. */
export function tokens(usage: Usage): string {
  const count = tokensSpent(usage);
  const short = count < 1000 ? count : count < 1e6 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(2)}M`;
  return `${short} tokens${inDollars(usage)}`;
}

/** A run's state in a word or two, coloured by what it asks of the reader. */
export function state(
  run: { phase?: string; outcome: string | null; reason: string | null; cause?: Cause | null; kind?: string },
  style: Style,
): string {
  const { phase, outcome } = run;
  const reason = run.cause ? reasonInWords(run) : run.reason;
  if (!outcome) return phase ? style.cyan(phase) : style.dim('pending');
  if (phase === 'waiting') return style.yellow(`waiting: ${reason}`);
  // One plan's block or wait is not the batch's. Its detail has the count.
  if (run.kind === 'batch' && outcome !== 'APPROVE' && outcome !== 'CANCELLED')
    return style.yellow(reason ? `ended early: ${reason}` : 'finished');
  const paint =
    { APPROVE: style.green, DONE: style.green, SKIPPED: style.dim, CANCELLED: style.dim }[
      reason === 'checkpoint_gone' ? '' : outcome
    ] ?? style.red;
  return paint(reason && outcome !== 'CANCELLED' ? `${outcome}: ${reason}` : outcome);
}

/** Aligns cells that have been painted already. */
export function table(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, textWidth(row[column])), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - textWidth(cell)))
      .join('  ')
      .trimEnd(),
  );
}

/** Cuts a painted line between two words. Cut anywhere else, an id or a branch would read as another. */
export function fit(line: string, columns: number): string {
  if (textWidth(line) <= columns) return line;
  const words = line.split(' ');
  while (words.length && textWidth(words.join(' ')) > columns - 2) words.pop();
  return `${words.join(' ').trimEnd()} …${line.includes('\u001b') ? '\u001b[0m' : ''}`;
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}

/** By default in this machine's zone, which it names. */
export function timeIn(time: string | Date, timeZone?: string): string {
  const day = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
  return new Date(time).toLocaleString(undefined, {
    ...day,
    hour: '2-digit',
    minute: '2-digit',
    timeZone,
    timeZoneName: 'short',
  });
}
