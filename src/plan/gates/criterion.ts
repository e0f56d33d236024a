import { codesIn, MARK, type Prose } from '../markdown/prose.js';
import type { Expectation } from '../types.js';
import { isCheck, isCommand } from './commands.js';
import { readExpectation } from './expectations.js';
import { asksForMore, excusesFailure, isStockRow, setsAScene, withoutRoot } from './wording.js';

/** What one criterion comes to. */
export interface Reading {
  claims: Claim[];
  /** Its parts that hold no command. They may point at the commands table. */
  statements: string[];
  /** Why some of it needs judgement, if it does. */
  doubts: string[];
}

export interface Claim {
  command: string;
  expect: Expectation;
}

const LONGEST_CRITERION = 2000;
const LIST_OF_SPANS = new RegExp(`${MARK}(?:(?:,? (?:and|e|a|then|&&|\\+|/) |, ?|、| 和 )${MARK})*`, 'g');
/** What may stand before a command: nothing, "run", or a statement that the command proves. */
const INTRODUCTION =
  /(?:^|[:：(（—–,]|\band|\bthen|\bvia|\bi\.e\.|\b(?:re-?)?run|\bexecute|\bkeep|\b(?:verify|confirm|ensure)(?: that)?|\bboth|\ball of|\bthe command|\bfull) ?$/i;
const UNCLEAR = 'Code cannot tell from the wording what the command should print or return.';
export const ONLY_IN_PART = 'Its command is a gate; the rest of it needs judgement.';

/** Finds the commands in a criterion, each with what the words around it expect. */
export function readCriterion(prose: Prose): Reading {
  const reading: Reading = { claims: [], statements: [], doubts: [] };
  if (prose.text.length > LONGEST_CRITERION) return { ...reading, doubts: ['It is too long to read as a command.'] };
  const clauses = clausesOf(withoutRoot(prose.text)).filter((clause) => !isStockRow(prose, clause));
  const isBare = (clause: string) => commandListsIn(prose, clause).length === 0;
  // "…; two failures are known" excuses the command of the clause before it.
  const isExcused = clauses.some(
    (clause) =>
      isBare(clause) &&
      /^(?:or|if|unless|except|otherwise|skip)\b|pre-?existing|known|baseline|flaky|\bfails?\b.*\bbefore\b/i.test(
        clause,
      ),
  );
  for (const clause of clauses) {
    if (isBare(clause)) reading.statements.push(clause);
    else if (isExcused) reading.doubts.push(CONDITIONAL);
    else readClause(prose, clause, reading);
  }
  return reading;
}

const CONDITIONAL = 'It holds only under a condition, or with an exception, that needs judgement.';

function readClause(prose: Prose, clause: string, reading: Reading): void {
  const lists = commandListsIn(prose, clause);
  const lead = clause.slice(0, lists[0]?.start);
  if (excusesFailure(lead) || setsAScene(lead)) return void reading.doubts.push(CONDITIONAL);
  if (!INTRODUCTION.test(lead)) return void reading.doubts.push(UNCLEAR);
  const tails = lists.map(({ end }, at) => clause.slice(end, lists[at + 1]?.start));
  if (tails.some(isConditional)) return void reading.doubts.push(CONDITIONAL);

  for (const [at, { commands }] of lists.entries()) {
    // A note may come between a command and its verb: "`npm test` (unit) passes".
    const tail = (tails[at] ?? '').replace(/^ ?\([^()]*\)(?= ?(?:[a-z→]|->))/i, '');
    const isSilent = /^[ .,)）。]*(?:and ?)?$/.test(tail);
    for (const command of commands) {
      const read = isSilent ? implied(command, lead) : readExpectation(tail, command, (slice) => codesIn(prose, slice));
      if (!read) reading.doubts.push(UNCLEAR);
      else {
        reading.claims.push({ command, expect: read.expect });
        if (asksForMore(read.rest) || /\b\d+(?:\/\d+)? (?:\w+ )?pass/.test(tail)) reading.doubts.push(ONLY_IN_PART);
      }
    }
    // After words that were not understood, the next command may be their object: "… shows `npm test` passes".
    if (!INTRODUCTION.test(tails[at] ?? '') && at + 1 < lists.length) return void reading.doubts.push(UNCLEAR);
  }
  const isLabel = /^[\w -]{0,30}[:(] ?$/.test(lead) && lead.trim().split(' ').length <= 3;
  if (!isLabel && asksForMore(lead.replace(/\($/, ''))) reading.doubts.push(ONLY_IN_PART);
}

/** What follows "including" or "and" adds a demand, so "in `a.test.ts`" there does not move the command. */
function isConditional(tail: string): boolean {
  const [own = ''] = tail.split(/\b(?:incl\w*|with (?:the |at least |≥ ?)?(?:\d+|new)|and (?:the|new|\d+))\b/i);
  const isRestricted = /\([^()]*\b(?:only|allowed|fine|ok|okay|acceptable|tolerated)\b/i.test(own);
  return (
    excusesFailure(own) ||
    /pre-?existing|known fail|\bunless\b|\bexcept\b/i.test(tail) ||
    setsAScene(own) ||
    isRestricted
  );
}

/** A check that is only named is meant to pass. A search that is only named could be meant either way. */
function implied(command: string, lead: string): { expect: Expectation; rest: string } | null {
  const isNegative = /\b(?:fails?|failing|red|rejects?|not|never|non-?zero)\b/i.test(lead);
  return isCheck(command) && !isNegative ? { expect: { kind: 'succeeds' }, rest: '' } : null;
}

/** Each run of commands that share their words: "`a`, `b` and `c`". */
function commandListsIn(prose: Prose, clause: string) {
  return [...clause.matchAll(LIST_OF_SPANS)].flatMap(({ 0: list, index }) => {
    const end = index + list.length;
    const saysExitCode = /^ ?(?:→|->)? ?(?:all |both )?exits? (?:with )?(?:code )?\d/i.test(clause.slice(end));
    const spans = [...list.matchAll(new RegExp(MARK, 'g'))].map((mark) => ({
      code: (codesIn(prose, mark[0])[0] ?? '').replace(/^\$ /, ''),
      start: index + mark.index,
    }));
    const found = spans.filter(({ code }) => isCommand(code, saysExitCode));
    return found[0] ? [{ commands: found.map(({ code }) => code), start: found[0].start, end }] : [];
  });
}

/** Splits at semicolons and full stops outside parentheses. "Expect …" stays with the command before it. */
function clausesOf(text: string): string[] {
  const clauses: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/[()（）]|(?:[;；。]|(?<!e\.g|i\.e|incl|etc|vs)\. )(?! ?expect)/gi)) {
    if ('(（'.includes(token)) depth++;
    else if (')）'.includes(token)) depth = Math.max(0, depth - 1);
    else if (depth === 0) {
      clauses.push(text.slice(start, index));
      start = index + token.length;
    }
  }
  return [...clauses, text.slice(start)]
    .map((clause) => clause.trim().replace(/[;.] (?=expect)/gi, ' '))
    .filter(Boolean);
}
