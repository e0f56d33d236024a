import { isCheck, isInspection, lastCall } from '../commands.js';
import type { Criterion } from './collect.js';
import { readCriterion } from './criterion.js';
import { excusesFailure, hasWords } from './wording.js';

/** A command that typechecks, tests, lints or builds, and that the plan expects to succeed. */
export interface Check {
  command: string;
  purpose: string;
  line: number;
}

const KINDS = [
  /type-?\s?check|\btsc\b|\btypes\b|mypy|pyright/i,
  /\b(?:tests?|suite|pytest|specs?)\b/i,
  /lint|clippy|\bvet\b/i,
  /\bbuilds?\b/i,
  /\bformat|\bfmt\b/i,
];
const EVERY_KIND = /(?<!type[- ])\b(?:checks?|gates?|commands|verifications?|full suite)\b/i;
const NOT_A_CHECK = /\b(?:preflight|drift|inventory|census|regen\w*|generate|bench\w*|audit)\b/i;
const PASSES = /\b(?:pass(?:es|ing)?|green|succeeds?|exits? 0|(?:is|are) clean)\b/i;
const CHECK_WORDS = new Set(
  `all the both and of in from above below listed table full focused clean complete whole existing unit quality production
  two three four five six still is are stay stays remain remains type typecheck typechecks test tests suite lint linter linting
  build builds format formatting check checks gate gates command commands verification pass passes passing green succeed
  succeeds exit exits 0`.split(/\s+/),
);
/** With more words of its own than this, a statement is about something else that happens to pass. */
const MOST_OTHER_WORDS = 4;

export function checksIn(criteria: Criterion[]): Check[] {
  return criteria.flatMap(({ prose, purpose = '', line, isConditional }) => {
    if (isConditional || NOT_A_CHECK.test(purpose)) return [];
    return readCriterion(prose)
      .claims.filter(({ expect }) => expect.kind === 'succeeds' || expect.kind === 'prints')
      .map(({ command }) => ({ command, purpose, line }))
      .filter(isProjectCheck);
  });
}

/** The checks that a statement such as "typecheck and tests pass" points at, and whether it says no more. */
export function checksMeantBy(statement: string, checks: Check[]): { meant: Check[]; saysNoMore: boolean } {
  const otherWords = statement
    .split(/[ ,./:-]+/)
    .filter((word) => hasWords(word) && !CHECK_WORDS.has(word.toLowerCase()));
  const points = PASSES.test(statement) && !excusesFailure(statement) && !/\p{Co}/u.test(statement);
  if (!points || otherWords.length > MOST_OTHER_WORDS) return { meant: [], saysNoMore: false };
  const kinds = KINDS.filter((kind) => kind.test(statement));
  const meant = EVERY_KIND.test(statement) ? checks : checks.filter((check) => kinds.some((kind) => isOf(kind, check)));
  const isCovered = meant.length > 0 && kinds.every((kind) => meant.some((check) => isOf(kind, check)));
  return { meant, saysNoMore: isCovered && otherWords.length === 0 };
}

/** A search or a file test among the commands may describe the state before the work, so it is never taken. */
function isProjectCheck({ command, purpose }: Check): boolean {
  const call = lastCall(command);
  if (!call || /^(?:test|\[\[?)$/.test(call.program)) return false;
  if (isInspection(call)) return call.args.includes('--check');
  return isCheck(command) || KINDS.some((kind) => kind.test(purpose));
}

function isOf(kind: RegExp, { purpose, command }: Check): boolean {
  const words = command.split(' ').filter((word) => !/[/.]/.test(word));
  return kind.test(purpose) || kind.test(words.join(' '));
}
