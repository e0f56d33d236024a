import { Refusal } from '../base/errors.js';
import { decodeText } from '../base/text/decode.js';
import { expandRange } from './dependencies.js';
import { idKey } from './ids.js';
import { statusOf } from './index-cell.js';
import { listedPlans } from './index-list.js';
import type { Block, Table } from './markdown/blocks.js';
import { cellsOf } from './markdown/cells.js';
import { readDocument } from './markdown/document.js';
import { exceededLimit } from './markdown/limits.js';
import { plainText } from './markdown/prose.js';

const COLUMNS = {
  id: /^(?:#|id|no\.?|nº|num(?:ber)?|plan(?: ?(?:#|id|no\.?|number))?|plano|plán|计划|编号)$/i,
  title: /^(?:title|name|summary|description|what|título|název|标题)/i,
  status: /^(?:status|state$|estado|situação|stav|状态)/i,
  priority: /^(?:pri|优先级)/i,
  effort: /^(?:effort|size|esforço|工作量)/i,
  dependsOn: /^(?:dep|blocked by|requires|závis|依赖)/i,
  file: /^(?:file|link|path)$/i,
};

export type Column = keyof typeof COLUMNS;

export interface IndexTable {
  table: Table;
  /** Each column's position, or -1. */
  columns: Record<Column, number>;
  /** A row such as "001–005" speaks for several plans. */
  rows: { ids: string[]; cells: string[]; line: number }[];
}

/** The tables of an index that list plans. */
export function readIndexTables(bytes: Uint8Array): IndexTable[] {
  return tablesAmong(indexBlocks(bytes));
}

export function indexBlocks(bytes: Uint8Array): Block[] {
  const text = decodeText(bytes, 'The plan index');
  const problem = exceededLimit(text);
  if (problem) throw new Refusal('bad_index', `The plan index cannot be read. ${problem.message}`);
  return readDocument(text).blocks;
}

export function tablesAmong(blocks: Block[]): IndexTable[] {
  const tables = blocks
    .flatMap((block) => (block.kind === 'table' ? [indexTable(block)] : []))
    .filter(({ columns }) => columns.id >= 0);
  // A table of findings counts 1, 2, 3 under "#" too, and its rows are not the plans 001, 002, 003.
  const certain = tables.filter(isAboutPlans);
  return certain.length > 0 ? certain : tables;
}

/** Refuses an index that has something like a plan's row outside a table that can be read. */
export function refuseStrayRows(bytes: Uint8Array): void {
  const blocks = indexBlocks(bytes);
  const tables = tablesAmong(blocks);
  const inTables = tables.flatMap(({ rows }) => rows.flatMap(({ ids }) => ids));
  const listed = new Set([...inTables, ...listedPlans(blocks).map(({ id }) => id)].map(idKey));
  const isRead = new Set<Block>(tables.flatMap(({ table, columns }) => (columns.status < 0 ? [] : table)));
  for (const block of blocks) {
    for (const { cells, line } of rowLikeLines(block, isRead.has(block))) {
      const id = cells
        .slice(0, 2)
        .flatMap(idsIn)
        .find((one) => one.length >= 3);
      const hasStatus = cells.some((cell) => statusOf(plainText(cell.slice(0, 200))) !== 'UNKNOWN');
      if (!id || !hasStatus || listed.has(idKey(id))) continue;
      const fix =
        'Its table needs a header with "Plan" and "Status", and below that a line such as |---|---| with as many cells.';
      throw new Refusal('bad_index', `Line ${line} of the plan index is not read as the row of plan ${id}. ${fix}`);
    }
  }
}

function rowLikeLines(block: Block, isRead: boolean): Table['rows'] {
  if (block.kind === 'table') return isRead ? [] : [{ cells: block.header, line: block.line }, ...block.rows];
  // A closed fence is an example.
  if (block.kind === 'code' && block.info !== null && !block.isUnclosed) return [];
  const first = block.line + Number(block.kind === 'code' && block.info !== null);
  const lines = (block.kind === 'code' ? block.text : block.source).split('\n');
  return lines.flatMap((text, at) => (text.includes('|') ? [{ cells: cellsOf(text), line: first + at }] : []));
}

function isAboutPlans({ table, columns, rows }: IndexTable): boolean {
  return /plan/i.test(table.header[columns.id] ?? '') || rows.some(({ ids }) => (ids[0]?.length ?? 0) >= 3);
}

function indexTable(table: Table): IndexTable {
  const names = table.header.map(plainText);
  const find = (column: Column) => names.findIndex((name) => COLUMNS[column].test(name));
  const id = idColumn(table, names);
  const columns = {
    id,
    title: find('title') >= 0 ? find('title') : names.findIndex((name, at) => at !== id && /^plan$/i.test(name)),
    status: find('status'),
    priority: find('priority'),
    effort: find('effort'),
    dependsOn: find('dependsOn'),
    file: find('file'),
  };
  const rows = table.rows.map((row) => ({ ...row, ids: idsIn(row.cells[id] ?? '') }));
  return { table, columns, rows: rows.filter(({ ids }) => ids.length > 0) };
}

/** Beside a "Plan" column of numbers, "#" is only the order. Beside one of titles, it is the id. */
function idColumn({ rows }: Table, names: string[]): number {
  const candidates = names
    .flatMap((name, at) => (COLUMNS.id.test(name) || COLUMNS.file.test(name) ? [at] : []))
    .filter((at) => rows.length === 0 || rows.some(({ cells }) => idsIn(cells[at] ?? '').length > 0));
  return candidates.find((at) => /^plan/i.test(names[at] ?? '')) ?? candidates[0] ?? -1;
}

export function idsIn(cell: string): string[] {
  const text = plainText(cell.slice(0, 500).replaceAll('~~', '')).replace(/^(?:[\w.-]+\/)*(?:plan[ -]?)?#?/i, '');
  const [, first, last] = /^(\d{1,6}[a-z]?)(?: ?[-–] ?(\d{1,6})$|(?![\da-z]|-\d\d-|\.\d))/i.exec(text) ?? [];
  if (first) return expandRange(first, last);
  const linked = /\]\((?:[\w.-]+\/)*(\d{1,6}[a-z]?)-[a-z]/i.exec(cell.slice(0, 500))?.[1];
  return linked ? [linked] : [];
}
