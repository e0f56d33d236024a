import { MARK } from '../../markdown/prose.js';
import { isPath } from '../../paths.js';
import type { Expectation } from '../../types.js';
import { isCheck, isCounter, isInspection, isQuietSearch, isSearch } from '../commands.js';
import { type Call, hasOption } from '../shell.js';
import { expectAmount, NUMBER_WORDS, numberOf, rangeOf } from './amounts.js';
import { impliesAMatch } from './findings.js';

/** What a phrase is read against. */
export interface Subject {
  command: string;
  /** The command's last call. */
  call: Call;
  /** A slice of the phrase, with its code spans as bare text. */
  spell: (slice: string) => string;
}

interface Phrasing {
  pattern: RegExp;
  /** Null if the words decide nothing for this command. */
  read: (match: RegExpExecArray, subject: Subject) => Expectation | null;
  /** Whether any words may follow. "No matches" must stand alone, because "… in the parser" narrows it. */
  isOpenEnded?: boolean;
}

const SUCCEEDS: Expectation = { kind: 'succeeds' };
/** Where code can hold a command to less than the words ask, and the rest is deferred. */
export const ONLY_SUCCEEDS: Expectation = { kind: 'succeeds' };
const NUMBER = `(\\d{1,9}(?![\\d/]|[.,]\\d)|(?:${NUMBER_WORDS.join('|')})\\b|${MARK})`;
const VERB = `(?:(?:${[
  'returns?|prints?|outputs?|shows?|finds?|reports?|yields?|gives?|produces?|lists?',
  'has|have|is|are|be|equals?|output is|count is|retorna|imprime|mostra|vrací|返回|输出|命中|为',
].join('|')}):? ?)?`;
const THINGS =
  '(?:match(?:es)?|matching (?:lines?|files?)|hits?|results?|lines?|occurrences?|output|files?|linhas?|处|行)';
const BOUND =
  '(exactly|at least|at most|no more than|no fewer than|more than|fewer than|less than|under|[≥≤]|[<>=]=?)?';
const EXITS = 'exit(?:s|ed)?(?: with)?(?: (?:exit )?(?:code|status))?(?: is| of)?|sai(?: com(?: código)?)?|退出码为?';

/** The ways to say what a command should do. The first that decides anything wins. */
export const PHRASINGS: Phrasing[] = [
  {
    pattern: phrase(
      `(?:${EXITS}|returns?) (?:a )?(?:non-?zero|≠ ?0|!= ?0)(?: exit)?(?: code| status)?`,
      'non-?zero exit(?: code)?',
    ),
    read: () => ({ kind: 'fails', code: null }),
  },
  {
    pattern: phrase(
      `(?:(?:completes?|finish(?:es)?|returns?|runs?|ends?) (?:with |and )?)?(?:${EXITS})[ :=]*${NUMBER}`,
    ),
    read: ([, written = ''], { spell }) => exitWith(numberOf(spell(written))),
    isOpenEnded: true,
  },
  {
    pattern: phrase(
      `${VERB}(?:nothing|empty(?: output| result)?|no ${THINGS}(?: found| remain(?:ing)?)?|none|silent)`,
      `${VERB}(?:vazio|nada|sem (?:resultados|ocorrências|matches)|nenhuma? (?:linha|resultado|ocorrência)|无(?:匹配|结果|输出|命中)|为空)`,
      'matches nothing',
    ),
    read: (_, subject) => expectNothing(subject),
  },
  {
    pattern: phrase(
      '(?:all (?:(?!not |fail)[^ ,;()]+ ){1,4}?|(?:(?:(?:≥ ?)?\\d+(?:/\\d+)?|all|the|existing|new|full|unit|tests?,?|suite|checks?) ){0,4})' +
        '(?:pass(?:es|ed|ing)?|succeeds?|(?:(?:is|are|stays?|remains?) )?green)(?: successfully| cleanly)?',
      '(?:exits?|completes?|finish(?:es)?|runs?|builds?|compiles?) (?:successfully|cleanly|clean|without errors?)',
      'success|(?:build|test) (?:success(?:ful)?|succeeded)|reports? \\d+/\\d+ passing',
      '(?:todos )?(?:passam?|pasan)|projde|(?:测试|用例)?通过|全(?:过|绿| ?pass)',
    ),
    read: (_, { call, command }) => (isInspection(call) && !isCheck(command) ? null : SUCCEEDS),
    isOpenEnded: true,
  },
  {
    pattern: phrase(
      '(?:no|0) errors ?/ ?\\d+ warnings|sem erros|无错误',
      `${VERB}(?:clean|ok|(?:no|0|zero) (?:type |typescript |lint )?(?:errors|failures|failed|offenses|issues))`,
    ),
    read: (_, { command, call }) => (isCheck(command) && !isSearch(call) ? SUCCEEDS : null),
  },
  {
    pattern: phrase(
      `${VERB}${BOUND} ?${NUMBER}(\\+| or more| or fewer| or less)?( ${THINGS})?( (?:in|for) (?:both|each|all)(?: files?)?)?`,
    ),
    read: readAmount,
  },
  {
    pattern: phrase('matches (?:exactly )?(once|twice)'),
    read: ([, times], { call }) => (isSearch(call) ? expectAmount(rangeOf('', times === 'once' ? 1 : 2), call) : null),
  },
  {
    pattern: phrase(`${VERB}(?:(?:a )?match(?:es)?(?: found)?|a hit|hits|present|found|non-?empty)`, '有(?:命中|匹配)'),
    read: (_, { call }) =>
      isSearch(call) || call.program === 'find' ? expectAmount({ min: 1, max: null }, call) : null,
  },
  {
    pattern: phrase(`(?:output )?(?:contains|includes) (${MARK})`, '(?:prints?|outputs?) ["“]([^"”]{1,200})["”]'),
    read: ([, mark, quoted], subject) => expectText(subject.spell(mark ?? quoted ?? ''), subject),
  },
  {
    // It takes no words, so all of them are left for the advisor pass.
    pattern: new RegExp(`^(?=${VERB}(.+))`, 'i'),
    read: ([, words = ''], { call }) =>
      isSearch(call) && impliesAMatch(words) ? expectAmount({ min: 1, max: null }, call) : null,
    isOpenEnded: true,
  },
];

function phrase(...sources: string[]): RegExp {
  return new RegExp(`^(?:${sources.join('|')})(?![a-z\\d-])`, 'i');
}

function exitWith(code: number | null): Expectation | null {
  if (code === null) return null;
  return code === 0 ? SUCCEEDS : { kind: 'fails', code };
}

function expectNothing({ call }: Subject): Expectation | null {
  if (isCounter(call) || isSearch(call)) return expectAmount({ min: 0, max: 0 }, call);
  // A script runner prints its own banner, and `ls` fails where its author sees "nothing".
  if (['npm', 'pnpm', 'yarn', 'make'].includes(call.program) && !hasOption(call, 's', '--silent')) return ONLY_SUCCEEDS;
  return call.program === 'ls' ? null : { kind: 'nothing' };
}

function readAmount(match: RegExpExecArray, subject: Subject): Expectation | null {
  const [said, bound = '', written = '', suffix = '', noun, perFile] = match;
  const { call, command, spell } = subject;
  const number = numberOf(spell(written));
  if (number === null) {
    const isText = /^(?:exactly|==?)?$/i.test(bound) && !noun && !perFile && !isCounter(call);
    return isText ? expectText(spell(written), subject) : null;
  }
  const range = rangeOf(`${bound}${suffix}`.trim(), number);
  if (perFile && range.max !== 0) return null;
  if (isCounter(call)) return expectAmount(range, call);
  // "Returns 0" is an exit code for `npm test`, an output for `jq`, and could be either for `grep`.
  const mayBeExitCode = !noun && !bound && !suffix && number <= 1 && !/^(?:print|output)/i.test(said);
  if (isSearch(call))
    return mayBeExitCode && (isQuietSearch(call) || /^return/i.test(said)) ? null : expectAmount(range, call);
  if (isCheck(command)) return mayBeExitCode && number === 0 ? SUCCEEDS : null;
  if (noun) return isInspection(call) ? { kind: 'lines', ...range } : null;
  return isInspection(call) || !mayBeExitCode ? { kind: 'count', ...range } : null;
}

function expectText(text: string, { call, command }: Subject): Expectation | null {
  // Test runners word and colour their summaries in their own ways; the exit code says the same.
  if (isCheck(command) && /^(?:\d+ pass\w+|pass(?:ed)?|ok|true|exit 0)$/i.test(text)) return ONLY_SUCCEEDS;
  // A text with a gap in it describes the output, and an error message comes with an exit code that is not given.
  if (/^$|\.\.\.|…|<\w|\*|\b[NX]\b|\.x\b|no such|not found|^(?:error|fatal|usage|exit)\b/i.test(text)) return null;
  // Names are listed in an order of the tool's own.
  if (/^(?:ls|find)$/.test(call.program) && /\s/.test(text)) return null;
  const namesAPlace = isSearch(call) && isPath(text) && !hasOption(call, 'l', '--files-with-matches');
  return namesAPlace || /^(?:test|\[\[?)$/.test(call.program) ? null : { kind: 'prints', text };
}
