import type { Expectation } from '../../types.js';
import { isSearch, lastCall } from '../commands.js';
import type { Call } from '../shell.js';
import { leastOfSeveralFiles } from './amounts.js';
import { ONLY_SUCCEEDS, PHRASINGS, type Subject } from './phrasings.js';

export interface Expected {
  expect: Expectation;
  /** What the words go on to say. */
  rest: string;
  /** Whether the words ask for output, and the gate only for success. */
  isWeaker: boolean;
}

const FILLER =
  /^(?:[ ,:：，→⇒—–]|[-=]>|- |(?:and )?(?:expect(?:ed|ing|s)?|confirm|verify|ensure)(?: that| it| they)?\b|(?:both|each|still|now|also|must|should|will|to)\b(?! of)|全部|均)*/i;
const PHRASE_END = /^ ?(?:$|[.,;)。，；—–✓]|[(（](?!in |within |for |of )|- |and\b)/;

/** Reads the words that follow a command. Null if they do not say, beyond doubt, how it should end. */
export function readExpectation(words: string, command: string, spell: Subject['spell']): Expected | null {
  const call = lastCall(command);
  const first = call ? readPhrase(words, { command, call, spell }) : null;
  if (!call || !first || isContradicted(first, call)) return null;
  // "Exits 0 and prints `ok`" is one gate, because every expectation of output also asks for success.
  const goesOn =
    first.expect.kind === 'succeeds' && !isSearch(call) && /^,? (?:and )?(?=print|output)/i.exec(first.rest);
  const second = goesOn ? readPhrase(first.rest.slice(goesOn[0].length), { command, call, spell }) : null;
  return second ?? first;
}

function readPhrase(words: string, subject: Subject): Expected | null {
  const said = words.replace(FILLER, '');
  for (const { pattern, read, isOpenEnded } of PHRASINGS) {
    const match = pattern.exec(said) ?? pattern.exec(said.replace(/^all /i, ''));
    if (!match) continue;
    const rest = match.input.slice(match[0].length);
    const expect = isOpenEnded || PHRASE_END.test(rest) ? read(match, subject) : null;
    if (!expect) continue;
    const isOfEach = /\b(?:both|each|all)\b/i.test(words.slice(0, words.length - rest.length));
    const least = isOfEach && leastOfSeveralFiles(expect, subject.call);
    return { expect: least || expect, rest, isWeaker: !!least || expect === ONLY_SUCCEEDS };
  }
  return null;
}

/** "`grep x f` exits 0 with no matches" cannot be met, and "prints `y` and exits 1" is not a success. */
function isContradicted({ expect, rest }: Expected, call: Call): boolean {
  if (expect.kind === 'fails') return false;
  const isSearchForNothing = isSearch(call) && (expect.kind !== 'succeeds' || call.negated);
  if (!isSearchForNothing && /\bexits? (?:with )?(?:code )?(?:[1-9]|non-?zero)|\b[1-9]\d* fail/i.test(rest))
    return true;
  return isSearch(call) && !isSearchForNothing && /\b(?:no (?:match|output|hit|result)|nothing|empty|zero)/i.test(rest);
}
