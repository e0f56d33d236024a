import { codesIn, MARK, type Prose, spell } from '../../markdown/prose.js';
import type { Expectation } from '../../types.js';
import { isCheck, isCommand } from '../commands.js';
import { onlyLooks } from '../gate.js';
import { parseShell } from '../shell.js';
import { whyNotRun } from '../unfit.js';
import { type Expected, readExpectation } from './expectations.js';
import { CONDITIONAL, ONLY_IN_PART, UNCLEAR } from './reasons.js';
import { coverOf } from './stock-rows.js';
import { asksForMore, excusesFailure, qualifies, setsAScene, withoutRoot } from './wording.js';

/** What one criterion comes to. */
export interface Reading {
  claims: Claim[];
  /** Its clauses that hold no command. They may point at the commands table. */
  statements: string[];
  /** Why some of it needs judgement, if it does. */
  doubts: string[];
  /** What of Improve's own sees to its usual rows. */
  covers: string[];
}

export interface Claim {
  command: string;
  expect: Expectation;
}

/** Commands that share their words, "`a`, `b` and `c`", and where they stand in the clause. */
interface CommandList {
  commands: string[];
  /** Whether one of its later spans is no command, as in "`npm run build`, `lint` and `test`". */
  hasShortForms: boolean;
  start: number;
  end: number;
}

const LONGEST_CRITERION = 2000;
const LIST_OF_SPANS = new RegExp(`${MARK}(?:(?:,? (?:and|e|a|then|&&|\\+|/) |, ?|、| 和 )${MARK})*`, 'g');
/** What may stand before a command: nothing, "run", or a statement that the command proves. */
const INTRODUCTION =
  /(?:^|[:：(（—–,]|\b(?:and|then|via|(?:re-?)?run|execute|keep|(?:verify|confirm|ensure|make sure|check)(?: that)?|pass(?:es)? with|e|both|all of|the command|full)) ?$/i;
/** "…; two failures are known" excuses the command of another clause. */
const EXCUSING_CLAUSE = /^(?:or|if|unless|except|otherwise|skip)\b|pre-?existing|known|baseline|flaky/i;
/** "Start the server; …" prepares for the clauses that follow. */
const PREPARING_CLAUSE = /^(?:start|launch|set|export|revert|stash|break|temporarily|with|after|in|from)\b/i;
/** "`npm test` (from `web/`) passes" says where to run the commands that open the criterion. */
const IN_A_FOLDER = new RegExp(`^(${LIST_OF_SPANS.source}) \\((?:run )?(?:from|in) (${MARK})\\)`);

/** Finds the commands in a criterion, each with what the words around it expect. */
export function readCriterion(written: Prose): Reading {
  const reading: Reading = { claims: [], statements: [], doubts: [], covers: [] };
  if (written.text.length > LONGEST_CRITERION) return { ...reading, doubts: ['It is too long to read as a command.'] };
  const prose = withFolderEntered(written);
  const clauses = clausesOf(withoutRoot(prose.text)).flatMap((text) => {
    const cover = coverOf(spell(prose, text, ''));
    if (cover) reading.covers.push(cover);
    return cover ? [] : [{ text, lists: commandListsIn(prose, text) }];
  });
  let isConditional = clauses.some(({ text, lists }) => lists.length === 0 && EXCUSING_CLAUSE.test(text));
  for (const { text, lists } of clauses) {
    isConditional ||= PREPARING_CLAUSE.test(text);
    if (lists.length === 0) reading.statements.push(text);
    else if (isConditional) reading.doubts.push(CONDITIONAL);
    else {
      const { claims, doubts } = readClause(prose, text, lists);
      reading.claims.push(...claims);
      reading.doubts.push(...doubts);
    }
  }
  return reading;
}

function withFolderEntered(prose: Prose): Prose {
  const [whole = '', list = '', mark = ''] = IN_A_FOLDER.exec(prose.text) ?? [];
  const folder = /^(\w[\w/-]*)\/$/.exec(spell(prose, mark, ''))?.[1];
  const [moved, rest] = [codesIn(prose, list), prose.text.slice(whole.length)];
  // Of a later command, it would be unclear where it runs.
  if (!folder || !moved.every(isCheck) || codesIn(prose, rest).some((code) => isCommand(code))) return prose;
  if (moved.some((code) => code.includes(folder))) return prose;
  return {
    text: list + rest,
    codes: prose.codes.map((code) => (moved.includes(code) ? `cd ${folder} && ${code}` : code)),
  };
}

function readClause(prose: Prose, clause: string, lists: CommandList[]): Pick<Reading, 'claims' | 'doubts'> {
  const lead = clause.slice(0, lists[0]?.start);
  const tails = lists.map(({ end }, at) => clause.slice(end, lists[at + 1]?.start));
  if (excusesFailure(lead) || setsAScene(lead) || tails.some(qualifies)) return { claims: [], doubts: [CONDITIONAL] };
  const claims: Claim[] = [];
  const doubts: string[] = [];
  for (const [at, { commands, hasShortForms }] of lists.entries()) {
    // After other words, a command may be their object: "the README mentions `npm test`".
    if (!INTRODUCTION.test(tails[at - 1] ?? lead)) return { claims, doubts: [UNCLEAR] };
    const tail = tails[at] ?? '';
    for (const command of commands) {
      if (!parseShell(command)) return { claims, doubts: [whyNotRun(command) ?? UNCLEAR] };
      const read = expectationOf(command, lead, tail, prose);
      const countsTests = /\b\d+(?:\/\d+)? (?:\w+,? ){0,2}pass/.test(spell(prose, tail, ''));
      // A command that is neither a check nor understood may start something that the next one needs.
      if (!read && !isCheck(command) && !onlyLooks(command) && !tail.startsWith(')'))
        return { claims, doubts: [UNCLEAR] };
      if (read) claims.push({ command, expect: read.expect });
      if (!read || read.isWeaker || countsTests || hasShortForms || asksForMore(read.rest, read.expect))
        doubts.push(read ? ONLY_IN_PART : UNCLEAR);
    }
  }
  const isLabel = /^(?:[\w/-]+ ?){0,3}[:(] ?$/.test(lead.slice(0, 40));
  return { claims, doubts: !isLabel && asksForMore(lead) ? [...doubts, ONLY_IN_PART] : doubts };
}

function expectationOf(command: string, lead: string, tail: string, prose: Prose): Expected | null {
  // A note may come between a command and its verb: "`npm test` (unit) passes".
  const words = tail.replace(/^ ?\([^()]*\)(?= ?(?:[a-z→]|->))/i, '');
  const isSilent = /^[ .,)）。]*(?:and ?)?$/.test(words);
  if (!isSilent) return readExpectation(words, command, (slice) => spell(prose, slice, ''));
  // A check that is only named is meant to pass. A search that is only named could be meant either way.
  const isNegative =
    /\b(?:fails?|failing|red|rejects?|not|don.t|never|avoid|skip|no need|non-?zero|removed?|documents?|mentions?)\b/i.test(
      lead,
    );
  const isAsked = lead.split(' ').length <= 5 || /\b(?:run|pass|green|succeed|clean|exit|verif)/i.test(lead);
  return isCheck(command) && isAsked && !isNegative ? readExpectation('exits 0', command, String) : null;
}

function commandListsIn(prose: Prose, clause: string): CommandList[] {
  return [...clause.matchAll(LIST_OF_SPANS)].flatMap(({ 0: list, index }) => {
    const end = index + list.length;
    const saysExitCode = /^ ?(?:→|->)? ?(?:all |both )?exits? (?:with )?(?:code )?\d/i.test(clause.slice(end));
    const spans = [...list.matchAll(new RegExp(MARK, 'g'))].map((mark) => ({
      code: spell(prose, mark[0], '').replace(/^\$ /, ''),
      start: index + mark.index,
    }));
    const found = spans.filter(({ code }) => isCommand(code, saysExitCode));
    if (!found[0]) return [];
    const hasShortForms = spans.length - spans.indexOf(found[0]) > found.length;
    return [{ commands: found.map(({ code }) => code), hasShortForms, start: found[0].start, end }];
  });
}

/** A semicolon, a full stop, or ", and" between two sentences. "Expect …" stays with the command before it. */
const CLAUSE_END = new RegExp(
  `[()（）]|(?:[;；。]|(?<!e\\.g|i\\.e|incl|etc|vs)\\. |(?<=passes|exits 0), and (?=${MARK}))(?! ?expect)`,
  'gi',
);

function clausesOf(text: string): string[] {
  const clauses: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(CLAUSE_END)) {
    if ('(（'.includes(token)) depth++;
    else if (')）'.includes(token)) depth = Math.max(0, depth - 1);
    else if (depth === 0) {
      clauses.push(text.slice(start, index));
      start = index + token.length;
    }
  }
  clauses.push(text.slice(start));
  return clauses.map((clause) => clause.trim().replace(/[;.] (?=expect)/gi, ' ')).filter(Boolean);
}
