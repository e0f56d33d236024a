import { MARK } from '../markdown/prose.js';
import type { Expectation, Range } from '../types.js';
import { isCheck, isCounter, isInspection, isQuietSearch, isSearch, operandsOf } from './commands.js';
import { type Call, parseShell } from './shell.js';

/** What a phrase is read against. */
interface Subject {
  command: string;
  /** The last call of the command. */
  call: Call;
  /** The code spans in a slice of the phrase. */
  codesIn: (slice: string) => string[];
}

interface Phrasing {
  pattern: RegExp;
  /** Null if the words do not decide anything for this command. */
  read: (match: RegExpExecArray, subject: Subject) => Expectation | null;
  /** Whether any words may follow. "No matches" must stand alone, because "… in the parser" narrows it. */
  isOpenEnded?: boolean;
}

const NUMBER_WORDS = 'zero one two three four five six seven eight nine ten'.split(' ');
const NUMBER = `(\\d{1,9}(?![\\d/]|[.,]\\d)|(?:${NUMBER_WORDS.join('|')})\\b|${MARK})`;
const FILLER =
  /^(?:[ ,:：，]|→|⇒|[-=]>|[—–]|- |(?:and )?(?:expect(?:ed|ing|s)?|confirm|verify|ensure)(?: that| it| they)?(?: to)?\b|(?:all|both|each|still|now|also|must|should|will|to)\b(?! of))*/i;
const VERB =
  '(?:(?:returns?|prints?|outputs?|shows?|finds?|reports?|yields?|gives?|produces?|lists?|has|have|is|are|be|equals?|output is|count is|retorna|imprime|vrací|返回|输出):? ?)?';
const THINGS = '(?:match(?:es)?|matching (?:lines?|files?)|hits?|results?|lines?|occurrences?|output|files?)';
const BOUND =
  '(exactly|at least|at most|no more than|no fewer than|more than|fewer than|less than|under|≥|>=|≤|<=|>|<|==?)?';
const phrase = (source: string) => new RegExp(`^(?:${source})(?![a-z\\d-])`, 'i');

/** The ways to say what a command should do. The first that matches decides. */
const PHRASINGS: Phrasing[] = [
  {
    pattern: phrase(
      `(?:exits?|exit code|returns?) (?:with )?(?:a )?(?:non-?zero|≠ ?0|!= ?0)(?: exit)?(?: code| status)?|non-?zero exit(?: code)?`,
    ),
    read: () => ({ kind: 'fails', code: null }),
  },
  {
    pattern: phrase(
      `(?:(?:completes?|finish(?:es)?|returns?|runs?|ends?) (?:with |and )?)?(?:exit(?:s|ed)?(?: with)?(?: (?:exit )?(?:code|status))?(?: is| of)?|sai com(?: código)?|退出码为?)[ :=]*${NUMBER}`,
    ),
    read: ([, written = ''], subject) => exitWith(numberOf(written, subject)),
    isOpenEnded: true,
  },
  {
    pattern: phrase(
      `${VERB}(?:nothing|empty(?: output| result)?|no ${THINGS}(?: found| remain(?:ing)?)?|none|silent|vazio|nada|sem (?:resultados|ocorrências|matches)|无匹配|无结果|无输出|为空)|matches nothing`,
    ),
    read: (_, { call }) => (isCounter(call) || isSearch(call) ? amount({ min: 0, max: 0 }, call) : { kind: 'nothing' }),
  },
  {
    pattern: phrase(
      `(?:(?:\\d+(?:/\\d+)?|all|the|existing|new|full|unit|tests?|suite|checks?) ){0,4}(?:pass(?:es|ed|ing)?|succeeds?|(?:(?:is|are|stays?|remains?) )?green|passa[m]?|projde|(?:全部)?通过)(?: successfully| cleanly)?|(?:exits?|completes?|finish(?:es)?|runs?|builds?|compiles?) (?:successfully|cleanly|clean|without errors?)|success|reports? \\d+/\\d+ passing`,
    ),
    read: (_, { call, command }) => (isInspection(call) && !isCheck(command) ? null : { kind: 'succeeds' }),
    isOpenEnded: true,
  },
  {
    pattern: phrase(`${VERB}(?:clean|ok|(?:no|0|zero) (?:type |typescript |lint )?(?:errors|failures))`),
    read: (_, { command, call }) => (isCheck(command) && !isSearch(call) ? { kind: 'succeeds' } : null),
  },
  {
    pattern: phrase(
      `${VERB}${BOUND} ?${NUMBER}(\\+| or more| or fewer| or less)?( ${THINGS})?(?: (?:in|for) (?:both|each|all)(?: files?)?)?`,
    ),
    read: readAmount,
  },
  {
    pattern: phrase(`${VERB}(?:(?:a )?match(?:es)?(?: found)?|a hit|hits|present|found|non-?empty)`),
    read: (_, { call }) => (isSearch(call) || call.program === 'find' ? amount({ min: 1, max: null }, call) : null),
  },
  {
    pattern: phrase(`(?:output )?(?:contains|includes) (${MARK})`),
    read: ([, mark = ''], { codesIn }) => printing(codesIn(mark)[0]),
  },
  {
    pattern: phrase('(?:prints?|outputs?) ["“]([^"”]{1,200})["”]'),
    read: ([, text]) => printing(text),
  },
];

/** Reads the words after a command. `rest` is what they go on to say; null if they decide nothing. */
export function readExpectation(
  words: string,
  command: string,
  codesIn: Subject['codesIn'],
): { expect: Expectation; rest: string } | null {
  const calls = parseShell(command) ?? [];
  const call = calls.at(-1);
  if (!call) return null;
  const said = words.replace(FILLER, '');
  for (const { pattern, read, isOpenEnded } of PHRASINGS) {
    const match = pattern.exec(said);
    if (!match) continue;
    const rest = said.slice(match[0].length);
    const standsAlone = /^ ?(?:$|[.,;()（。，；—–]|- |and\b|✓)/.test(rest);
    const expect = isOpenEnded || standsAlone ? read(match, { command, call, codesIn }) : null;
    if (expect) return isDecidable(expect, calls) ? { expect, rest } : null;
  }
  return null;
}

function exitWith(code: number | null): Expectation | null {
  if (code === null) return null;
  return code === 0 ? { kind: 'succeeds' } : { kind: 'fails', code };
}

function readAmount(
  [said, bound = '', written = '', suffix = '', noun]: RegExpExecArray,
  subject: Subject,
): Expectation | null {
  const { call, command, codesIn } = subject;
  const number = numberOf(written, subject);
  if (number === null)
    return /^(?:exactly|==?)?$/i.test(bound) && !noun && !isCounter(call) ? printing(codesIn(written)[0]) : null;
  const range = rangeOf(`${bound}${suffix}`.trim().toLowerCase(), number);
  if (isSearch(call) || isCounter(call)) return amount(range, call);
  // "`npm test` returns 0" speaks of the exit code, and "`jq length a.json` returns 0" of the output.
  if (isCheck(command)) return range.max === 0 && !noun && /^(?:returns?|0)/i.test(said) ? { kind: 'succeeds' } : null;
  if (noun) return isInspection(call) ? { kind: 'lines', ...range } : null;
  return isInspection(call) || /^(?:print|output)/i.test(said) || number > 2 ? { kind: 'count', ...range } : null;
}

function amount(range: Range, call: Call): Expectation | null {
  const isNone = range.max === 0;
  if (call.negated) return isNone ? { kind: 'succeeds' } : null;
  if (isQuietSearch(call))
    return isNone ? { kind: 'fails', code: 1 } : range.min === 1 && range.max === null ? { kind: 'succeeds' } : null;
  if (isCounter(call)) {
    // One count is printed for each file, and the plan does not say whether it means each or their sum.
    const paths = isSearch(call) ? operandsOf(call).paths : call.args.filter((arg) => !arg.startsWith('-'));
    const isSeveral = paths.length > 1 || paths.some((path) => /[*{]|\/$/.test(path));
    return isSeveral && !isNone ? null : { kind: 'count', ...range };
  }
  if (isNone) return { kind: 'nothing' };
  const hasContext = isSearch(call) && call.args.some((arg) => /^-[a-z]*[ABC]\d*$|^--\w*-?context/.test(arg));
  return hasContext && (range.min > 1 || range.max !== null) ? null : { kind: 'lines', ...range };
}

function rangeOf(bound: string, number: number): Range {
  if (/^(?:at least|no fewer than|≥|>=|\+|or more)/.test(bound)) return { min: number, max: null };
  if (/^(?:at most|no more than|≤|<=|or fewer|or less)/.test(bound)) return { min: 0, max: number };
  if (/^(?:more than|>)/.test(bound)) return { min: number + 1, max: null };
  if (/^(?:fewer than|less than|under|<)/.test(bound)) return { min: 0, max: number - 1 };
  return { min: number, max: number };
}

function numberOf(written: string, { codesIn }: Subject): number | null {
  const text = (codesIn(written)[0] ?? written).toLowerCase();
  if (/^\d{1,9}$/.test(text)) return Number(text);
  return NUMBER_WORDS.includes(text) ? NUMBER_WORDS.indexOf(text) : null;
}

/** A text with a gap or a wildcard in it is a description of the output, not the output. */
function printing(text: string | undefined): Expectation | null {
  return text && !/\.\.\.|…|<\w|\*|\b[NX]\b|\.x\b|[\uE000-\uF8FF]/.test(text) ? { kind: 'prints', text } : null;
}

/** Whether the command's ending can show that the expectation is met. */
function isDecidable(expect: Expectation, calls: Call[]): boolean {
  const last = calls.at(-1);
  if (!last) return false;
  // `npm test | tail` and `npm test || true` exit 0 whatever the tests do.
  const hidesExitCode =
    (last.after === '|' && /^(?:tail|head|tee|cat|sort|wc)$/.test(last.program)) ||
    (/^(?:\|\||;)$/.test(last.after) && /^(?:true|echo|:)$/.test(last.program));
  if (expect.kind === 'succeeds' || expect.kind === 'fails') return !hidesExitCode;
  // A search of the whole repository also finds the plan that asks for it.
  const findsThePlan = (call: Call) =>
    isSearch(call) &&
    call.after !== '|' &&
    operandsOf(call).paths.every((path) => /^\.\/?$/.test(path)) &&
    !call.args.some((arg) => /^(?:--include|--type|-t|\*+\.(?!md))/.test(arg));
  const isFiltered = calls.some(({ program, args }) => program === 'cd' || args.some((arg) => /plans\b/.test(arg)));
  const hasCeiling = expect.kind === 'nothing' || ('max' in expect && expect.max !== null);
  return !(hasCeiling && !isFiltered && calls.some(findsThePlan));
}
