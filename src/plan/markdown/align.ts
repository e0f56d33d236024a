// A table whose columns are aligned, as Prettier leaves them, stays so. A project may check the format of every file.

import { isDeepStrictEqual } from 'node:util';
import type { StoredLine, StoredText } from '../../base/text/stored-text.js';
import { textWidth } from '../../base/text/width.js';
import type { Table } from './blocks.js';
import { cellSpans } from './cells.js';

export function isAligned(file: StoredText, table: Table): boolean {
  const lines = linesOf(file, table).map(({ content }) => file.read(content));
  return isDeepStrictEqual(aligned(lines), lines);
}

export function align(file: StoredText, table: Table): void {
  const stored = linesOf(file, table);
  const lines = aligned(stored.map(({ content }) => file.read(content)));
  for (const [at, line] of stored.entries()) line.content = file.store(lines[at] ?? '');
}

function linesOf(file: StoredText, { line, rows }: Table): StoredLine[] {
  return file.lines.slice(line - 1, rows.at(-1)?.line ?? line + 1);
}

function aligned(lines: string[]): string[] {
  const rows = lines.map((line) => cellSpans(line).map(({ start, end }) => line.slice(start, end).trim()));
  const [header = [], ruler = [], ...body] = rows;
  const widths = header.map((_, column) =>
    [header, ...body].reduce((most, row) => Math.max(most, textWidth(row[column])), 3),
  );
  const padded = (cell: string, column: number): string => {
    const spare = Math.max(0, (widths[column] ?? 0) - textWidth(cell));
    const mark = ruler[column] ?? '';
    const before = mark.endsWith(':') ? (mark.startsWith(':') ? Math.floor(spare / 2) : spare) : 0;
    return ' '.repeat(before) + cell + ' '.repeat(spare - before);
  };
  const ruled = (cell: string, column: number): string =>
    (cell.startsWith(':') ? ':' : '-') + '-'.repeat((widths[column] ?? 3) - 2) + (cell.endsWith(':') ? ':' : '-');
  return rows.map((row, at) => `| ${row.map(at === 1 ? ruled : padded).join(' | ')} |`);
}
