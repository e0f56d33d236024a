import type { Document } from './markdown/document.js';
import { plainText } from './markdown/prose.js';

export interface Field {
  /** In lower case, with spaces between its words. */
  name: string;
  /** Inline Markdown. */
  value: string;
  line: number;
}

const NAME =
  'priority|effort|risk|category|status|lane|depends[ _-]?on|dependencies|blocked[ _-]by|blocks|planned[ _-]?at|improve[ _-]contract|prioridade|depende de|优先级|依赖';
/** A name begins a line or follows a separator; in bold it may stand anywhere. */
const LABEL = new RegExp(
  `(?:(?:^|[·|•] )(?:\\*\\*|__)?|\\*\\*)(${NAME})(?:\\*\\*|__)? ?[:：](?:\\*\\*|__)?|^\\*\\*[^*\\n]{1,40}(?:\\*\\*:|:\\*\\*)`,
  'gim',
);
const WHOLE_NAME = new RegExp(`^(?:${NAME})$`, 'i');

/** The "Name: value" pairs of a plan, from its front matter, bullets, lines or table. */
export function readFields(document: Document): Field[] {
  const fields = document.frontMatter.flatMap((entry, at) => {
    const below = document.frontMatter.slice(at + 1);
    const end = below.findIndex((line) => !/^\s*- /.test(line));
    const items = below.slice(0, end < 0 ? undefined : end).map((line) => line.replace(/^\s*- /, ''));
    return fieldsIn(`${entry} ${items.join(', ')}`.replace(/["'[\]]/g, ''), at + 2);
  });
  for (const [at, block] of document.blocks.entries()) {
    if (block.kind === 'paragraph') {
      const found = fieldsIn(block.source, block.line);
      const last = found.at(-1);
      if (last?.value === '') last.value = itemsBelow(document, at);
      for (const field of found) fields.push(field);
    } else if (block.kind === 'table') {
      const { header, rows } = block;
      const across = rows.length === 1 ? header.map((name, column) => [name, rows[0]?.cells[column]]) : [];
      const down = header.length === 2 ? rows.map(({ cells }) => cells) : [];
      for (const [label = '', value = ''] of [...across, ...down]) {
        const name = plainText(label).replace(/:$/, '');
        if (WHOLE_NAME.test(name)) fields.push({ name: normalName(name), value, line: block.line });
      }
    }
  }
  return fields;
}

function fieldsIn(source: string, firstLine: number): Field[] {
  const labels = [...source.matchAll(LABEL)].slice(0, 50);
  return labels.flatMap((label, at) => {
    if (!label[1]) return [];
    const value = source.slice(label.index + label[0].length, labels[at + 1]?.index).trim();
    const line = firstLine + source.slice(0, label.index).split('\n').length - 1;
    return [{ name: normalName(label[1]), value, line }];
  });
}

/** The value of "Depends on:" may be a list of its own. */
function itemsBelow({ blocks }: Document, at: number): string {
  const nesting = blocks[at]?.nesting ?? 0;
  const items: string[] = [];
  for (const block of blocks.slice(at + 1, at + 50)) {
    if (block.kind !== 'paragraph' || block.nesting <= nesting) break;
    items.push(block.source);
  }
  return items.join('; ');
}

function normalName(name: string): string {
  return name
    .replace(/(?<=depends|planned)(?=on|at)/i, ' ')
    .replace(/[_-]/g, ' ')
    .toLowerCase();
}
