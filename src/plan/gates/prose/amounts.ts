import { hasKnownExtension } from '../../paths.js';
import type { Expectation, Range } from '../../types.js';
import { isCounter, isQuietSearch, isSearch, operandsOf } from '../commands.js';
import { type Call, hasOption } from '../shell.js';

export const NUMBER_WORDS = 'zero one two three four five six seven eight nine ten'.split(' ');

/** What finding that many matches looks like for this call: lines, a printed count, or only an exit code. */
export function expectAmount(range: Range, call: Call): Expectation | null {
  const isNone = range.max === 0;
  const isAny = range.min === 1 && range.max === null;
  if (call.negated) return isNone ? { kind: 'succeeds' } : null;
  if (isQuietSearch(call)) {
    if (isNone) return { kind: 'fails', code: 1 };
    return isAny ? { kind: 'succeeds' } : null;
  }
  // With a count for each file, a plan rarely says whether it means each or their sum. For none, they agree.
  if (isCounter(call)) return isNone || !countsSeveralFiles(call) ? { kind: 'count', ...range } : null;
  if (isNone) return { kind: 'nothing' };
  const printsContext = isSearch(call) && call.args.some((arg) => /^-[a-z]*[ABC]\d*$|^--\w*-?context/.test(arg));
  return printsContext && !isAny ? null : { kind: 'lines', ...range };
}

/** What is said of each file of a search, as in "both match", gives only a least number for all of them. */
export function leastOfSeveralFiles(expect: Expectation, call: Call): Expectation | null {
  if (expect.kind !== 'lines' || !isSearch(call) || operandsOf(call).paths.length < 2) return null;
  const countsFiles = hasOption(call, 'l', '--files-with-matches') && expect.max !== null;
  return countsFiles ? null : { ...expect, max: null };
}

/** `bound` is the words beside the number, such as "at least" or "or more". */
export function rangeOf(bound: string, number: number): Range {
  if (/^(?:at least|no fewer than|≥|>=|\+|or more)/i.test(bound)) return { min: number, max: null };
  if (/^(?:at most|no more than|≤|<=|or fewer|or less)/i.test(bound)) return { min: 0, max: number };
  if (/^(?:more than|>)/i.test(bound)) return { min: number + 1, max: null };
  if (/^(?:fewer than|less than|under|<)/i.test(bound)) return { min: 0, max: number - 1 };
  return { min: number, max: number };
}

export function numberOf(text: string): number | null {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  const number = NUMBER_WORDS.indexOf(text.toLowerCase());
  return number < 0 ? null : number;
}

function countsSeveralFiles(call: Call): boolean {
  if (call.after === '|') return false;
  const paths = isSearch(call) ? operandsOf(call).paths : call.args.filter((arg) => !arg.startsWith('-'));
  const entersFolders = call.program === 'rg' || call.program === 'git' || hasOption(call, 'rR', '--recursive');
  const [path = ''] = paths;
  return paths.length > 1 || /[*{]/.test(path) || (entersFolders && !hasKnownExtension(path));
}
