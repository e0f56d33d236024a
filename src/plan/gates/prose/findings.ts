import { anyOf } from '../../any-of.js';
import { withoutAsides } from '../../markdown/prose.js';

const FINDING = anyOf(
  /^(?:the |an? |its |both )?(?:[\w-]+ ){0,2}(?:definition|declaration|import|export|constant|usage|use|call(?: site)?)s?(?:$|[.,]| ?\+| (?:and|plus|in|at|of)\b)/i,
  /^(?:the|a) new /,
  /^(?:exactly |at least |≥ ?)?(?:[1-9]\d*|a|one|two|three) (?:match(?:es)?|hits?)\b/,
);
/** Words with which an empty result may be the very thing that is asked for. "Replaced" and its like are among them. */
const MAY_BE_ABSENT = anyOf(
  /\b(?:no|not|none|nothing|never|zero|0|empty|gone|absent|without|instead|only|just)\b|n't/i,
  /\b(?:all|any|every|old|former|legacy|stale|dead|left|remain\w*|most|max\w*|fewer|less|up to|\w{2,}ed)\b|[≤<]/,
);

/** Whether words that describe a search's result, such as "definition + two calls", cannot be true of an empty one. */
export function impliesAMatch(words: string): boolean {
  return FINDING.test(withoutAsides(words)) && !MAY_BE_ABSENT.test(words);
}
