// superpowers and ralphex: one file, with a section "### Task 1: Title" for each part.
// A task lists its files under "Files:", and a step says "Run:" and then "Expected:".

import { isCommand } from '../gates/commands.js';
import { CONDITIONAL, UNCLEAR } from '../gates/prose/reasons.js';
import type { Block } from '../markdown/blocks.js';
import type { Document } from '../markdown/document.js';
import { codesIn, plainText, readProse, withoutAsides } from '../markdown/prose.js';
import { isPath } from '../paths.js';
import { type Check, checksOf, expectsFailure } from './checks.js';
import { numberedSections, type Span } from './format.js';

const RUN = /^[*_]*Run[*_]*:[*_]*(.*)/im;
const EXPECTED = /^[*_]*Expected[*_]*:[*_]*(.*)/ims;
const SUCCESS =
  /\b(?:pass(?:es|ed|ing)?|ok|green|clean(?:ly)?|succe\w+|compiles|(?:no|0|zero) (?:\w+ )?errors|exits? (?:code )?0)\b/i;
const EXCUSE = /\b(?:except|acceptable|may|might|only|but|not|new errors|known|pre-?existing|still has)\b/i;
const FILE_ENTRY =
  /^[*_]*(?:create|modify|test|tests|delete|remove|rename|move|add|update|edit|replace|rewrite)\b[^:`]{0,30}:/i;

export function superpowersParts(document: Document): Span[] {
  return numberedSections(document, /^Task \d+(?:\.\d+)?[a-z]?(?: ?[:：.—–-] ?| ?$)/i);
}

/** The paths of entries such as "- Modify: `src/add.js:10-20`". */
export function filesListedIn(blocks: Block[]): string[] {
  const paths = blocks.flatMap((block) => {
    if (block.kind !== 'paragraph' || !block.opensItem || !FILE_ENTRY.test(block.source)) return [];
    const prose = readProse(block.source);
    return codesIn(prose, withoutAsides(prose.text).split(/ [—–] /)[0] ?? '');
  });
  return [...new Set(paths.map((path) => path.replace(/:[~\d][\d,~ –-]*$/, '')).filter(isPath))];
}

export function checksOfSteps(blocks: Block[]): Check[] {
  return blocks.flatMap((block, at) => {
    const commands = commandsAt(block, blocks[at - 1]);
    const next = blocks[at + 1];
    const expected = expectedIn(block) ?? (next && !commandsAt(next, block).length ? expectedIn(next) : undefined);
    // What a step expects of a test that must fail may be no more than a compiler's code.
    if (!commands.length || !expected || (expectsFailure(expected) && !SUCCESS.test(expected.slice(0, 10)))) return [];
    const [claim = ''] = withoutAsides(expected).split(/[.;] /);
    const isExcused = EXCUSE.test(claim) || expectsFailure(expected);
    const doubt = isExcused ? CONDITIONAL : SUCCESS.test(claim) ? null : UNCLEAR;
    if (doubt === UNCLEAR && isMeantToFail(blocks, at)) return [];
    const text = `${commands.map((command) => `\`${command}\``).join(', ')}. Expected: ${expected}`;
    return checksOf(commands, { text, line: block.line, doubt });
  });
}

function commandsAt(block: Block, before: Block | undefined): string[] {
  if (block.kind === 'paragraph') {
    const prose = readProse(RUN.exec(block.source)?.[1] ?? '');
    return codesIn(prose, withoutAsides(prose.text)).filter((code) => isCommand(code, true));
  }
  if (block.kind !== 'code') return [];
  const isShell = /^(?:(?:ba|z)?sh|shell)$/.test(block.info ?? '');
  if (!isShell && !(before?.kind === 'paragraph' && RUN.test(before.source))) return [];
  const lines = block.text.replace(/\s*\\\n\s*/g, ' ').split('\n');
  const commands = lines.map((line) => line.trim()).filter((line) => line && !line.startsWith('#'));
  const [first = '', ...rest] = commands;
  return /^cd \S+$/.test(first) && rest.length ? rest.map((command) => `${first} && ${command}`) : commands;
}

function expectedIn(block: Block): string | undefined {
  const words = block.kind === 'paragraph' ? EXPECTED.exec(block.source)?.[1] : undefined;
  return words === undefined ? undefined : plainText(words);
}

/** Whether the step that holds this block is titled like "Run the test to see it fail". */
function isMeantToFail(blocks: Block[], at: number): boolean {
  const title = blocks
    .slice(Math.max(0, at - 3), at + 1)
    .findLast((block) => 'source' in block && /^\W*Step \d/i.test(block.source));
  return !!title && 'source' in title && expectsFailure(title.source.replace(/\n.*/s, ''));
}
