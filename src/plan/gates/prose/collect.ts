import type { Block, Code, Paragraph, Table } from '../../markdown/blocks.js';
import { MARK, type Prose, plainText, readProse } from '../../markdown/prose.js';
import { isCommand } from '../commands.js';
import { readScript } from './script.js';
import { setsApart } from './wording.js';

/** One demand of a plan, from a bullet, a sentence, a table's row or a line of a code block. */
export interface Criterion {
  prose: Prose;
  line: number;
  /** What a table's row calls the command. */
  purpose?: string;
  /** Whether the heading, the lead-in or the remark around it makes it conditional. */
  isConditional: boolean;
}

const EXCUSED_BELOW = /pre-?existing|known (?:\w+ )?(?:fail|instab)|baseline|\b(?:to|should|will|must) fail\b/i;
/** "All must hold (after `make build`):" asks for that command first. */
const PREREQUISITE = new RegExp(`\\bafter (?:running )?(${MARK})\\)?:$`);

export function collectCriteria(blocks: Block[]): Criterion[] {
  const criteria: Criterion[] = [];
  const isChecklist = blocks.some((block) => block.kind === 'paragraph' && block.hasCheckbox);
  /** The heading's depth and the lead-in's nesting, while one of them sets what follows apart. */
  let apartBelow: number | null = null;
  let apartWithin: number | null = null;
  for (const [at, block] of blocks.entries()) {
    if (block.kind === 'heading') {
      if (apartBelow === null || block.depth <= apartBelow) apartBelow = setsApart(block.source) ? block.depth : null;
      apartWithin = null;
      continue;
    }
    if (block.kind === 'paragraph' && block.nesting <= (apartWithin ?? -1)) apartWithin = null;
    const isApart = apartBelow !== null || apartWithin !== null;
    const found = criteriaIn(block, blocks[at + 1], isChecklist);
    for (const criterion of found) criteria.push({ ...criterion, isConditional: isApart || criterion.isConditional });
    if (block.kind === 'paragraph' && (introduces(block) || (block.nesting === 0 && block.source.length < 80))) {
      const words = readProse(block.source).text.replace(PREREQUISITE, '');
      if (setsApart(words)) apartWithin ??= block.nesting;
    }
  }
  return criteria;
}

function criteriaIn(block: Paragraph | Table | Code, next: Block | undefined, isChecklist: boolean): Criterion[] {
  if (block.kind === 'table') return rowsOf(block);
  if (block.kind === 'code') return linesOf(block, next?.kind === 'paragraph' && !next.opensItem ? next.source : '');
  const prose = readProse(block.source);
  const prerequisite = block.nesting === 0 ? PREREQUISITE.exec(prose.text)?.[1] : undefined;
  if (prerequisite) return [{ prose: { ...prose, text: prerequisite }, line: block.line, isConditional: false }];
  const isLabel = introduces(block) && (block.nesting === 0 || prose.text.split(' ').length <= 4);
  const isPreamble = prose.codes.length === 0 && (isLabel || (isChecklist && block.nesting === 0));
  return isPreamble ? [] : [{ prose, line: block.line, isConditional: false }];
}

function introduces({ source }: Paragraph): boolean {
  return /[:：]\**$|^\*\*[^*]{1,40}\*\*$/.test(source);
}

/** Each row as the sentence "`command` → expected". */
function rowsOf({ header, rows }: Table): Criterion[] {
  const names = header.map(plainText);
  const expected = names.findIndex((name) => /expect|success|result|pass|esperad|očekáv|预期|期望/i.test(name));
  const named = names.findIndex((name, at) => at !== expected && /command|comando|příkaz|命令/i.test(name));
  return rows.map(({ cells, line }) => {
    const column = named >= 0 ? named : cells.findIndex((cell) => cell.startsWith('`'));
    if (column < 0) return { prose: readProse(cells.join(' — ')), line, isConditional: false };
    const written = cells[column] ?? '';
    const command = !written.includes('`') && isCommand(written) ? span(written) : written;
    const outcome = cells[expected >= 0 ? expected : column + 1] ?? '';
    const prose = readProse(/[\p{L}\d]/u.test(outcome) ? `${command} → ${outcome}` : command);
    const purpose = plainText(cells.slice(0, column).join(' '));
    return { prose, line, purpose, isConditional: setsApart(purpose) };
  });
}

/** The paragraph below a block may say what its one command should do, or that failures are known. */
function linesOf(block: Code, remark: string): Criterion[] {
  const lines = readScript(block);
  const stated = lines.length === 1 && /^\W*expect/i.test(remark) ? remark : '';
  const isExcused = EXCUSED_BELOW.test(remark);
  return lines.map(({ command, expected, line, isConditional }) => ({
    prose: readProse(`${span(command)} ${expected || stated}`),
    line,
    isConditional: isConditional || isExcused,
  }));
}

function span(code: string): string {
  return `\`\` ${code} \`\``;
}
