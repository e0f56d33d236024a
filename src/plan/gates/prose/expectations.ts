import type { Expectation } from '../../types.js';
import { isInspection, isSearch } from '../commands.js';
import { type Call, parseShell } from '../shell.js';
import { PHRASINGS, type Subject } from './phrasings.js';

export interface Expected {
  expect: Expectation;
  /** What the words go on to say. */
  rest: string;
}

const FILLER =
  /^(?:[ ,:：，→⇒—–]|[-=]>|- |(?:and )?(?:expect(?:ed|ing|s)?|confirm|verify|ensure)(?: that| it| they)?\b|(?:both|each|still|now|also|must|should|will|to)\b(?! of)|全部|均)*/i;
const PHRASE_END = /^ ?(?:$|[.,;)。，；—–✓]|[(（](?!in |within |for |of )|- |and\b)/;

/** Reads the words that follow a command. Null if they do not say, beyond doubt, how it should end. */
export function readExpectation(words: string, command: string, spell: Subject['spell']): Expected | null {
  const calls = parseShell(command) ?? [];
  const call = calls.at(-1);
  const first = call ? readPhrase(words, { command, call, spell }) : null;
  if (!call || !first || isContradicted(first, call)) return null;
  // "Exits 0 and prints `ok`" is one gate, because every expectation of output also asks for success.
  const goesOn =
    first.expect.kind === 'succeeds' && !isSearch(call) && /^,? (?:and )?(?=print|output)/i.exec(first.rest);
  const second = goesOn ? readPhrase(first.rest.slice(goesOn[0].length), { command, call, spell }) : null;
  return [second, first].find((read) => read && isDecidable(read.expect, calls)) ?? null;
}

function readPhrase(words: string, subject: Subject): Expected | null {
  const said = words.replace(FILLER, '');
  for (const { pattern, read, isOpenEnded } of PHRASINGS) {
    const match = pattern.exec(said) ?? pattern.exec(said.replace(/^all /i, ''));
    if (!match) continue;
    const rest = match.input.slice(match[0].length);
    const expect = isOpenEnded || PHRASE_END.test(rest) ? read(match, subject) : null;
    if (expect) return { expect, rest };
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

/** Whether the way that the whole line ends can show that the expectation is met. */
function isDecidable(expect: Expectation, calls: Call[]): boolean {
  const last = calls.at(-1);
  if (!last) return false;
  if (expect.kind === 'succeeds' || expect.kind === 'fails') {
    // `npm test | tail` and `npm test || true` exit 0 whatever the tests do.
    const swallows = last.after === '|' ? /^(?:tail|head|tee|cat|sort|wc)$/ : /^(?:true|echo|:)$/;
    return !(/^(?:\|\|?|;)$/.test(last.after) && swallows.test(last.program));
  }
  if (expect.kind === 'prints') return true;
  // `tsc | grep error` also finds nothing when tsc does not start, or words its failure in another way.
  const pipesAProgram = calls.some((call, at) => calls[at + 1]?.after === '|' && !isInspection(call));
  const isMetBySilence = expect.kind === 'nothing' || expect.min === 0;
  // In `build && grep x out`, the output and the exit code of two programs are mixed.
  const isChain = calls.some((call, at) => /^(?:&&|;)$/.test(calls[at + 1]?.after ?? '') && call.program !== 'cd');
  return !isChain && !(pipesAProgram && isMetBySilence);
}
