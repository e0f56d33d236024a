// The commands that a task asks for. One becomes a gate only if it plainly has to pass.

import { isCheck, isCommand } from '../gates/commands.js';
import { CONDITIONAL, UNCLEAR } from '../gates/prose/reasons.js';
import { whyUnfit } from '../gates/unfit.js';
import type { Paragraph } from '../markdown/blocks.js';
import { codesIn, MARK, readProse, spell, withoutAsides } from '../markdown/prose.js';
import type { Deferred, Gate } from '../types.js';

/** What stands before a task's first word: "T012 [P] [US1]", "3.1", "Step 2:". */
const LABEL = /^(?:\*? ?(?:T\d+[a-z]?|\d+(?:\.\d+)*[a-z]?\.?|Step \d+:|\[[\w -]{1,12}\]|\(P\)) )*/i;
const ASKS_FOR_A_CHECK = new RegExp(`^(?:(?:re-?)?run|verify|validate)\\b|^(?:[\\w-]+ ?){1,3}: ${MARK}`, 'i');
/** As in "Run the tests (`npm test`)". After a command, brackets explain it. */
const ONLY_COMMANDS_IN_BRACKETS = new RegExp(`(?<!${MARK}.{0,500})\\((${MARK}(?:, ${MARK})*)\\)`);
const NO_FAILURE = /\b(?:no|zero|0|without)(?: \w+){0,2} (?:failures?|failed|errors?)\b|\bfix (?:\w+ ){0,3}fail\w+/gi;
const FAILURE = /\b(?:fail\w*|red|non-?zero|reject\w*)\b/i;
const CONDITION = new RegExp(
  `\\b(?:if|when|unless|except|or|optional\\w*|manual\\w*|baseline|before(?! (?:task|phase|moving|proceed))|acceptable|known|pre-?existing|against|with|not|never)\\b|\\b(?:in|inside|from|under) (?:the )?(?:${MARK}|\\S*/|\\S+ (?:dir|folder|package))`,
  'i',
);
/** It would hide the exit code of what stands before it. */
const SHORTENED_OUTPUT = /(?: 2>&1)?(?: ?\| ?(?:tail|head)(?: -n)?(?: -?\d+)?)?$/;

export type Check = Gate | Deferred;

export function isGate(check: Check): check is Gate {
  return 'command' in check;
}

/** For a task such as "Run `npm test`". A command in any other task is something to write, or to mention. */
export function checksOfTask({ source, line }: Paragraph): Check[] {
  const prose = readProse(source.slice(0, 2000));
  const text = prose.text.replace(LABEL, '');
  if (!ASKS_FOR_A_CHECK.test(text) || expectsFailure(text)) return [];
  const [sentence = ''] = withoutAsides(text.replace(ONLY_COMMANDS_IN_BRACKETS, '$1')).split(/[;.] | [—–→] /);
  const commands = codesIn(prose, sentence).filter((code) => isCommand(code, true));
  const doubt = CONDITION.test(sentence) || /\b(?:if|optional\w*|unless)\b/i.test(text) ? CONDITIONAL : null;
  return checksOf(commands, { text: spell(prose), line, doubt });
}

export function expectsFailure(words: string): boolean {
  return FAILURE.test(words.replace(NO_FAILURE, ''));
}

/** A gate for each command that can be one. If any cannot, the words go to the advisor pass as well. */
export function checksOf(
  commands: string[],
  { text, line, doubt }: { text: string; line: number; doubt: string | null },
): Check[] {
  const checks: Check[] = [];
  let why = commands.length ? doubt : null;
  for (const command of why ? [] : commands) {
    const gate: Gate = { command: command.replace(SHORTENED_OUTPUT, ''), expect: { kind: 'succeeds' }, line };
    const unfit = whyUnfit(gate) ?? (isCheck(gate.command) ? null : UNCLEAR);
    why ??= unfit;
    if (!unfit) checks.push(gate);
    // Later commands may count on what this one does, as on a server or another folder.
    else if (!isCheck(gate.command)) break;
  }
  return why ? [...checks, { text, why, line }] : checks;
}
