export interface CellSpan {
  start: number;
  end: number;
}

/**
 * Where the cells of a table's row lie, padding included. Authors forget to escape a pipe inside backticks;
 * where that would give the row more cells than `columns`, such a pipe stays in its cell.
 */
export function cellSpans(row: string, columns = Number.POSITIVE_INFINITY): CellSpan[] {
  const strict = splitAt(row, /\\.|\|/g);
  return strict.length > columns ? splitAt(row, /\\.|`[^`]*`|\|/g) : strict;
}

/** The inline Markdown of each cell. */
export function cellsOf(row: string, columns?: number): string[] {
  return cellSpans(row, columns).map(({ start, end }) => row.slice(start, end).trim().replaceAll('\\|', '|'));
}

function splitAt(row: string, tokens: RegExp): CellSpan[] {
  const spans: CellSpan[] = [];
  let start = 0;
  for (const { 0: token, index } of row.matchAll(tokens)) {
    if (token !== '|') continue;
    const opensRow = start === 0 && /^[\s>\0]*$/.test(row.slice(0, index));
    if (!opensRow) spans.push({ start, end: index });
    start = index + 1;
  }
  if (/[^\s\0]/.test(row.slice(start))) spans.push({ start, end: row.length });
  return spans;
}
