import { cellsOf } from './cells.js';
import { blockParser } from './parser.js';

/** A document as a flat list: a list item is the paragraph that opens it, and what it holds follows it. */
export type Block = Heading | Paragraph | Code | Table;

interface Placed {
  /** Counted from 1. */
  line: number;
  /** How many lists hold it. */
  nesting: number;
}

export interface Heading extends Placed {
  kind: 'heading';
  depth: number;
  source: string;
}

export interface Paragraph extends Placed {
  kind: 'paragraph';
  /** Inline Markdown, without the bullet and the checkbox. */
  source: string;
  opensItem: boolean;
  hasCheckbox: boolean;
  isTicked: boolean;
}

export interface Code extends Placed {
  kind: 'code';
  /** What follows the opening fence; null for an indented block. */
  info: string | null;
  text: string;
  /** Whether it is a fence that runs on to the end of the file. */
  isUnclosed: boolean;
}

export interface Table extends Placed {
  kind: 'table';
  header: string[];
  rows: { cells: string[]; line: number }[];
}

const CHECKBOX = /^(?:\[[ xX~-]?\](?!\()|[☐☑✅✔⬜]\uFE0F?)\s*/;

export function readBlocks(text: string): Block[] {
  const lines = text.split('\n');
  const tokens = blockParser.parse(text, {});
  const blocks: Block[] = [];
  let nesting = 0;
  for (const [at, token] of tokens.entries()) {
    if (token.type.startsWith('list_item')) nesting += token.nesting;
    if (!token.map) continue;
    const [first, end] = token.map;
    const place = { line: first + 1, nesting };
    const source = tokens[at + 1]?.content ?? '';
    const last = blocks.at(-1);
    if (token.type === 'heading_open') {
      blocks.push({ kind: 'heading', depth: Number(token.tag.slice(1)), source, ...place });
    } else if (token.type === 'fence' || token.type === 'code_block') {
      const info = token.type === 'fence' ? token.info.trim() : null;
      const closes = end - 1 > first && lines[end - 1]?.replace(/[\s>]/g, '').startsWith(token.markup);
      const isUnclosed = info !== null && !closes && lines.slice(end).every((line) => !line.trim());
      blocks.push({ kind: 'code', info, text: token.content, isUnclosed, ...place });
    } else if (token.type === 'table_open') {
      const table: Table = { kind: 'table', header: cellsOf(lines[first] ?? ''), rows: [], ...place };
      addRows(table, lines, first + 2, end);
      blocks.push(table);
    } else if (token.type === 'paragraph_open' && last?.kind === 'table' && source.startsWith('|')) {
      // A blank line among the rows ends a table for Markdown, but not for its author.
      addRows(last, lines, first, end);
    } else if (token.type === 'paragraph_open') {
      const opensItem = tokens[at - 1]?.type === 'list_item_open';
      const hasCheckbox = CHECKBOX.test(source);
      const isTicked = hasCheckbox && /^(?:\[x|[☑✅✔])/i.test(source);
      blocks.push({
        kind: 'paragraph',
        source: source.replace(CHECKBOX, ''),
        opensItem,
        hasCheckbox,
        isTicked,
        ...place,
      });
    }
  }
  return blocks;
}

function addRows(table: Table, lines: string[], first: number, end: number): void {
  for (let at = first; at < end; at++) {
    const row = lines[at] ?? '';
    if (row.includes('|')) table.rows.push({ cells: cellsOf(row, table.header.length), line: at + 1 });
  }
}
