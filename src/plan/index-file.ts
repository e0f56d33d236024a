import { type StoredLine, StoredText } from '../base/text/stored-text.js';
import { readDependencies } from './dependencies.js';
import { idKey, sameId } from './ids.js';
import type { IndexStatus } from './index-cell.js';
import { ownPartOf, placeOfStatus, statusOf } from './index-cell.js';
import type { ListedPlan } from './index-list.js';
import { listedPlans } from './index-list.js';
import { type Column, type IndexTable, indexBlocks, readIndexTables, tablesAmong } from './index-rows.js';
import { align, isAligned } from './markdown/align.js';
import type { Block } from './markdown/blocks.js';
import { cellSpans } from './markdown/cells.js';
import { plainText } from './markdown/prose.js';
import { priorityOf } from './priority.js';

export interface IndexEntry {
  id: string;
  status: IndexStatus;
  /** The status cell as bare words. */
  cell: string;
  title: string;
  priority: number | null;
  dependsOn: string[];
  line: number;
}

export interface NewIndexRow {
  id: string;
  file: string;
  title: string;
  priority: string;
  effort: string;
  dependsOn: string[];
}

const NEW_TABLE = '| Plan | Title | Priority | Effort | Depends on | Status |\n|---|---|---|---|---|---|\n';

/** One entry for each plan that the index lists. */
export function readIndex(bytes: Uint8Array): IndexEntry[] {
  const entries = new Map<string, IndexEntry>();
  const blocks = indexBlocks(bytes);
  for (const { ids, cells, line, columns } of rowsOf(blocks)) {
    const cell = plainText(cells[columns.status] ?? '');
    const status = statusOf(cell);
    const title = plainText(cells[columns.title] ?? '');
    const priority = priorityOf(cells[columns.priority] ?? '');
    const { dependsOn } = readDependencies(cells[columns.dependsOn] ?? '');
    for (const id of ids) {
      if (!entries.has(idKey(id))) entries.set(idKey(id), { id, status, cell, title, priority, dependsOn, line });
    }
  }
  for (const { id, cell, line } of listedPlans(blocks)) {
    if (entries.has(idKey(id))) continue;
    entries.set(idKey(id), { id, status: statusOf(cell), cell, title: '', priority: null, dependsOn: [], line });
  }
  return [...entries.values()].sort((a, b) => a.line - b.line);
}

/** The index with that plan's status replaced, and every other byte kept. Null if it has no cell of its own, or no known status. */
export function setIndexStatus(bytes: Uint8Array, id: string, cell: string): Uint8Array | null {
  const blocks = indexBlocks(bytes);
  const row = rowsOf(blocks).find(({ ids }) => ids.length === 1 && sameId(ids[0] ?? '', id));
  const file = new StoredText(bytes);
  if (!row)
    return setListedStatus(
      file,
      listedPlans(blocks).find((one) => sameId(one.id, id)),
      cell,
    );
  const wasAligned = isAligned(file, row.table);
  const line = file.lines[row.line - 1];
  const span = line && cellSpans(line.content, row.width)[row.columns.status];
  if (!span) return null;
  const old = line.content.slice(span.start, span.end);
  const before = old.search(/[^ \t]/);
  const start = span.start + (before < 0 ? Math.min(1, old.length) : before);
  const end = before < 0 ? start : span.start + old.search(/[^ \t][ \t]*$/) + 1;
  const source = file.read(line.content.slice(start, end));
  const place = placeOfStatus(source, plainText(source));
  if (!place) return null;
  const updated = source.slice(0, place.start) + asCell(cell) + source.slice(place.end);
  line.content = line.content.slice(0, start) + file.store(updated) + line.content.slice(end);
  if (wasAligned) align(file, row.table);
  return file.toBytes();
}

function setListedStatus(file: StoredText, listed: ListedPlan | undefined, cell: string): Uint8Array | null {
  const line = listed?.isWritten ? file.lines[listed.line - 1] : undefined;
  const own = listed ? ownPartOf(listed.cell) : '';
  const at = line?.content.lastIndexOf(own) ?? -1;
  if (!line || at < 0) return null;
  line.content = line.content.slice(0, at) + file.store(asCell(cell)) + line.content.slice(at + own.length);
  return file.toBytes();
}

/** The index with a TODO row for the plan at the end of its last table of plans; a new index if there is none. */
export function addIndexRow(bytes: Uint8Array | null, row: NewIndexRow): Uint8Array {
  if (!bytes?.length) return addIndexRow(Buffer.from(`# Plans\n\n${NEW_TABLE}`), row);
  const file = new StoredText(bytes);
  const tables = readIndexTables(bytes);
  const target = tables.findLast(({ columns }) => columns.status >= 0) ?? tables.at(-1);
  if (!target)
    return addIndexRow(file.toBytes([...file.lines, { content: file.store(`\n\n${NEW_TABLE}`), end: '' }]), row);
  const last = file.lines[(target.table.rows.at(-1)?.line ?? target.table.line + 1) - 1] as StoredLine;
  const wasAligned = isAligned(file, target.table) || !target.table.rows.length;
  last.content += file.store(`\n${last.content.match(/^[ >]*/)?.[0]}${rowFor(target, row)}`);
  if (!wasAligned) return file.toBytes();

  const longer = new StoredText(file.toBytes());
  const table = readIndexTables(longer.toBytes()).find((one) => one.table.line === target.table.line)?.table;
  if (table) align(longer, table);
  return longer.toBytes();
}

/** Best first: a row with a status before one without, and a plan's own before one that it shares. */
function rowsOf(blocks: Block[]) {
  return tablesAmong(blocks)
    .flatMap(({ rows, columns, table }) => rows.map((row) => ({ ...row, columns, table, width: table.header.length })))
    .sort((a, b) => Number(a.columns.status < 0) - Number(b.columns.status < 0) || a.ids.length - b.ids.length);
}

function rowFor({ table, columns }: IndexTable, row: NewIndexRow): string {
  const target = encodeURI(row.file).replace(/[()]/g, '\\$&');
  const values: [Column, string][] = [
    ['id', `[${asCell(row.id)}](${target})`],
    ['file', `[${asCell(row.file)}](${target})`],
    ['title', asCell(row.title)],
    ['priority', asCell(row.priority)],
    ['effort', asCell(row.effort)],
    ['dependsOn', asCell(row.dependsOn.join(', '))],
    ['status', 'TODO'],
  ];
  const cells = table.header.map((_, at) => values.find(([column]) => columns[column] === at)?.[1] || '-');
  return `| ${cells.join(' | ')} |`;
}

/** A reason may come from a model: it must not end the cell or the row, or become a link or a tag. */
function asCell(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/[\\|`[\]<*~]|&(?=#?\w+;)|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');
}
