import { stripVTControlCharacters } from 'node:util';
import { type Status, tokensSpent, type Usage } from '../../model/status/common.js';
import type { Style } from './style.js';

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const two = (value: number): string => String(Math.floor(value)).padStart(2, '0');
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return seconds < 172_800
    ? `${Math.floor(seconds / 3600)}h${two((seconds % 3600) / 60)}m`
    : `${Math.floor(seconds / 86_400)}d`;
}

export function elapsed({ phase, startedAt, updatedAt }: Status): string {
  const isStill = phase === 'finished' || phase === 'waiting';
  return duration((isStill ? Date.parse(updatedAt) : Date.now()) - Date.parse(startedAt));
}

/** The figure that a budget counts. */
export function tokens(usage: Usage): string {
  const count = tokensSpent(usage);
  if (count < 1000) return `${count} tokens`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)}k tokens` : `${(count / 1e6).toFixed(2)}M tokens`;
}

/** A run's state in a word or two, coloured by what it asks of the reader. */
export function state(run: { phase?: string; outcome: string | null; reason: string | null }, style: Style): string {
  const { phase, outcome, reason } = run;
  if (!outcome) return phase ? style.cyan(phase) : style.dim('pending');
  if (phase === 'waiting') return style.yellow(`waiting: ${reason}`);
  const paint =
    { APPROVE: style.green, DONE: style.green, SKIPPED: style.dim, CANCELLED: style.dim }[outcome] ?? style.red;
  return paint(reason && outcome !== 'CANCELLED' ? `${outcome}: ${reason}` : outcome);
}

/** Aligns cells that have been painted already. */
export function table(rows: string[][]): string[] {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, width(row[column])), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - width(cell)))
      .join('  ')
      .trimEnd(),
  );
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}
