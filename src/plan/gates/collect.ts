import type { Block, Code, Table } from '../markdown/blocks.js';
import { type Prose, plainText, readProse } from '../markdown/prose.js';
import { isCommand } from './commands.js';
import { excusesFailure, setsAScene } from './wording.js';

/** One demand of a plan, from a bullet, a sentence, a table's row or a line of a code block. */
export interface Criterion {
  prose: Prose;
  line: number;
  /** What a table's row calls the command. */
  purpose: string;
  /** Whether the heading, the lead-in or the remark around it makes it conditional. */
  isConditional: boolean;
}

const SHELL_FENCE = /^(?:|sh|bash|zsh|shell|console|shell-session|terminal|text|txt)$/i;
const EXCUSED_BELOW = /pre-?existing|known (?:\w+ )?(?:fail|instab)|baseline|\b(?:to|should|will|must) fail\b/i;

export function collectCriteria(blocks: Block[]): Criterion[] {
  const criteria: Criterion[] = [];
  const hasItems = blocks.some((block) => block.kind === 'paragraph' && block.hasCheckbox);
  let underHeading = false;
  let leadIn: { isConditional: boolean; nesting: number; words: string } | null = null;
  for (const [at, block] of blocks.entries()) {
    if (block.kind === 'heading') {
      underHeading = isConditional(plainText(block.source));
      leadIn = null;
      continue;
    }
    if (leadIn && block.kind === 'paragraph' && block.nesting <= leadIn.nesting) leadIn = null;
    const add = (prose: Prose, line: number, purpose = '', excused = false) =>
      criteria.push({ prose, line, purpose, isConditional: excused || underHeading || Boolean(leadIn?.isConditional) });
    const next = blocks[at + 1];
    if (block.kind === 'table') {
      for (const { prose, line, purpose } of rowsOf(block)) add(prose, line, purpose, isConditional(purpose));
    } else if (block.kind === 'code') {
      const remark = next?.kind === 'paragraph' && !next.opensItem ? next.source : '';
      for (const { source, line } of commandsIn(block, remark))
        add(readProse(source), line, '', EXCUSED_BELOW.test(remark));
    } else {
      const prose = readProse(block.source);
      const introduces = /[:：]$/.test(prose.text) || /^\*\*[^*]+\*\*$/.test(block.source);
      const isPreamble =
        !block.opensItem && block.nesting === 0 && (introduces || hasItems) && prose.codes.length === 0;
      // "All must hold (after `make build`):" asks for that command first.
      const first = /\bafter (?:running )?([\uE000-\uF8FF])\)?:$/.exec(prose.text);
      if (first && block.nesting === 0) add({ ...prose, text: first[1] ?? '' }, block.line);
      else if (
        !isPreamble &&
        !(introduces && next?.kind === 'code' && /^(?:run|all|these|the following)\b/i.test(prose.text))
      )
        add(prose, block.line);
      if (introduces && !leadIn?.isConditional) {
        leadIn = { isConditional: !first && isConditional(prose.text), nesting: block.nesting, words: prose.text };
      }
    }
  }
  return criteria;
}

function isConditional(words: string): boolean {
  const plain = words
    .slice(0, 500)
    .replace(
      /\b(?:done|complete[d]?|accepted|finished) (?:only )?(?:when|if|once)\b|\b(?:after|before) (?:all |the |each |every )?(?:steps?|phase|implement\w+|changes?|complet\w+|finishing|merg\w+)/gi,
      '',
    );
  return excusesFailure(plain) || setsAScene(plain) || /\b(?:browser|post-\w+|fails?|failing)\b/i.test(plain);
}

/** Each row as the sentence "`command` → expected". */
function rowsOf({ header, rows }: Table) {
  const names = header.map(plainText);
  const expected = names.findIndex((name) => /expect|success|result|pass|esperad|očekáv|预期|期望/i.test(name));
  const named = names.findIndex((name, at) => at !== expected && /command|comando|příkaz|命令/i.test(name));
  return rows.map(({ cells, line }) => {
    const column = named >= 0 ? named : cells.findIndex((cell) => cell.startsWith('`'));
    if (column < 0) return { prose: readProse(cells.join(' — ')), line, purpose: '' };
    const outcome = cells[expected >= 0 ? expected : column + 1] ?? '';
    const written = cells[column] ?? '';
    const command = !written.includes('`') && isCommand(written) ? span(written) : written;
    const prose = readProse(/\p{L}|\d/u.test(outcome) ? `${command} → ${outcome}` : command);
    return { prose, line, purpose: column > 0 ? plainText(cells[0] ?? '') : '' };
  });
}

/** The command lines of a block, each as a criterion. A script whose lines depend on each other is one, unread. */
function commandsIn({ info, text, line }: Code, remark: string): { source: string; line: number }[] {
  if (!SHELL_FENCE.test(info ?? '')) return [];
  const hasPrompts = /^\$ /m.test(text);
  if (/<<|^(?:for|if|while|export|source|set|\.) |^\w+=\S*$|^\w+=["']?\$\(/m.test(text)) {
    return [{ source: `The script at line ${line} gives the results that the plan describes`, line }];
  }
  const found: { source: string; line: number }[] = [];
  let next = line + Number(info !== null);
  let folder = '';
  const rows = text.split(/(?<!\\|&&|\|)\n/);
  for (const [at, row] of rows.entries()) {
    const start = next;
    next += row.split('\n').length;
    if (hasPrompts && !row.startsWith('$ ')) continue;
    const whole = row
      .replace(/^\$ /, '')
      .split(/\\?\n/)
      .map((part) => part.trim())
      .join(' ');
    const [command = '', comment = ''] = whole.split(/ # ?(?=[^"']*$)/).map((part) => part.trim());
    if (/^cd \S+$/.test(command)) folder += `${command} && `;
    else if (isCommand(command)) {
      const below = /^# ?((?:expect|→|->).*)/i.exec(rows[at + 1] ?? '')?.[1];
      const after = rows.filter(Boolean).length === 1 && /^expect/i.test(remark) ? remark : '';
      const words = below ?? (comment || after);
      const isVerdict = /^(?:expect|→|->|exit|no |should|must|all |\d)/i.test(words) || isConditional(words);
      const above = /^#(.*)/.exec(rows[at - 1] ?? '')?.[1] ?? '';
      const note = isConditional(above) ? ` (if: ${above})` : '';
      found.push({ source: `${span(folder + command)}${isVerdict ? ` ${words}` : ''}${note}`, line: start });
    }
  }
  return found;
}

function span(code: string): string {
  return `\`\` ${code} \`\``;
}
