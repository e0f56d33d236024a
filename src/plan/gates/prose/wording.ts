import { anyOf } from '../../any-of.js';
import { withoutAsides } from '../../markdown/prose.js';
import type { Expectation } from '../../types.js';

/** Words that make a check someone else's to run, or nobody's. */
const ELSEWHERE = anyOf(
  /\b(?:optional\w*|best[ -]effort|informational|pre-?existing|flaky|if|(?:where|when) available)\b/i,
  /\b(?:operator|manual\w*|by hand|human|live|staging|(?:in|on) ci|ci[ -]only|needs|requires)\b/,
);
/** Words that allow a command to fail. */
const EXCEPTION = anyOf(
  /\bor\b(?! more| fewer| less| warnings?| errors?)/i,
  /\b(?:unless|except\w*|when|otherwise|apart|aside|other than|beyond|besides|outside|modulo|excluding|ignoring)\b/,
  /\b(?:but|may|might|baseline|known|no new|reviewer|once(?= \w)|until|temporar\w+|skip(?:ped)? it)\b/,
  /\b(?:exceto|salvo|ou|pokud|nebo)\b|除了|除非|如果|或/,
);
const PLACE = anyOf(
  /\b(?:in|from|inside|within|under|with) (?:the |a |each |both )?(?:[\uE000-\uF8FF`]|\S+\/)/i,
  /\b(?:in|from|inside) (?:the |a |each )?\S+ (?:folder|directory|dir|package|workspace|container|shell)\b/,
  /\bon (?:macos|windows|ios|android|a device|the (?:server|host|base|old))|\bworking directory\b/,
);
const TIME =
  /\b(?:after|before|while|during|without (?:the|an?) |revert\w*|against|running|(?:start|boot|launch)(?:ed)?|(?:bring|spin) up|(?:un)?set\b)/i;
/** These qualify a command from anywhere in its clause. */
const HOLDS_FOR_ALL = /pre-?existing|known fail|\b(?:unless|except)\b|\((?:needs|requires)\b/i;
const AS_ANYWAY =
  /\(?\b(?:(?:from|at|in) (?:the )?(?:repo(?:sitory)?|project|workspace|worktree) root|after (?:the|this|these|your|all) (?:changes?|fix|edits?|refactor\w*))\b\)?,?/gi;

export function excusesFailure(words: string): boolean {
  return ELSEWHERE.test(words) || EXCEPTION.test(words);
}

/** Whether the words set up a state, a place or a time that a gate would not have. */
export function setsAScene(words: string): boolean {
  return PLACE.test(words) || TIME.test(words);
}

/** Whether a heading or a lead-in takes what follows out of the checks that always apply. */
export function setsApart(heading: string): boolean {
  const words = withoutRoot(heading.slice(0, 500)).replace(/\b(?:done|complete|accepted) (?:only )?if\b/gi, '');
  if (/\ball\b.{0,30} must\b/i.test(words)) return PLACE.test(words);
  const isOtherTime = /\b(?:browser|post-\w+|fails?|failing|before (?!merg|commit|finish|complet|mark|and after))/i;
  return (
    ELSEWHERE.test(words) ||
    PLACE.test(words) ||
    isOtherTime.test(words) ||
    /\bafter (?:deploy|merg|releas)/i.test(words)
  );
}

/** Whether the words that follow a command make its expectation depend on something. */
export function qualifies(tail: string): boolean {
  // Tolerated warnings do not change an exit code, and neither does the number of tests that there were before.
  const words = tail.replace(
    /\((?![^()]*(?:fail|error|\bor\b))(?:[^()]*\bwarn|was |baseline\W+\d|\d+ (?:baseline|before|after))[^()]*\)/gi,
    '',
  );
  // What follows "including" adds a demand, so "in `a.test.ts`" there does not move the command.
  const [own = ''] = words.split(/\b(?:incl\w*|with (?:the |at least |≥ ?)?(?:\d+|new)|and (?:the|new|\d+))\b/i);
  const tolerates = /\([^()]*\b(?:only|allowed|fine|ok|okay|acceptable|tolerated)\b/i.test(own);
  return tolerates || excusesFailure(own) || setsAScene(own) || HOLDS_FOR_ALL.test(words);
}

/** "From the repository root" and "after the change" say only where and when gates run anyway. */
export function withoutRoot(words: string): string {
  return words.replace(AS_ANYWAY, '');
}

/** Whether words beside a command ask for something more. An aside only explains, unless it asks for tests. */
export function asksForMore(words: string, expect?: Expectation): boolean {
  const saidAlready =
    /\b(?:and|e|then|run|make sure|both|all|of|the|commands?|tests?|pass(?:es)?|exits? (?:code )?\d|(?:with )?no (errors|failures|matches|output))\b/gi;
  const isChecked = (lacking?: string): boolean =>
    expect?.kind === 'nothing' || !['matches', 'output'].includes(String(lacking));
  const rest = withoutAsides(words).replace(saidAlready, (said, lacking) => (isChecked(lacking) ? '' : said));
  return hasWords(rest) || /\b(?:new|incl\w*|plus|must)\b/i.test(words);
}

export function hasWords(text: string): boolean {
  return /[\p{L}\p{N}\p{Co}]/u.test(text);
}
