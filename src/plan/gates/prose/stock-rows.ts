import { anyOf } from '../../any-of.js';
import { withoutAsides } from '../../markdown/prose.js';
import { hasWords } from './wording.js';

const ABOUT_SCOPE = anyOf(
  /\b(?:no|nothing)\b.*\b(?:outside\b.*\bscope|out-of-scope)|\bonly\b.*\bscope|\bclean outside\b.*\bscope/i,
  /nenhum arquivo fora/,
);
/** A row with any other word says more than the scope check can tell. */
const SCOPE_WORDS = new Set(
  `git status diff short porcelain stat name shows show lists list listed is are was were has have been clean no nothing only
  the this plan s file files path paths change changes modification modifications edits above in of out outside scope set section modified changed touched
  created added staged edited or and tracked source one two three four five six seven nenhum arquivo fora da do lista escopo
  modificado`.split(/\s+/),
);
const ABOUT_INDEX =
  /plans\/(?:[\w-]+\/)?README\.md|\bplan(?:'s| \d+)? (?:status )?row\b|\bplans? index\b|^(?:status |index )?row (?:is )?\w+\W*$/i;
const UPDATED = /\b(?:updated?|marked|done|atualizad[ao]|aktualizov\w+)\b|更新/i;

/** What sees to a clause that is the usual row about scope or about the index, or null if it is neither. */
export function coverOf(clause: string): string | null {
  const text = withoutAsides(clause);
  if (text.length > 150) return null;
  if (ABOUT_SCOPE.test(text)) {
    return hasWords(text.replace(/[a-z]+/gi, (word) => (SCOPE_WORDS.has(word.toLowerCase()) ? '' : word)))
      ? null
      : 'the scope check';
  }
  return ABOUT_INDEX.test(text) && UPDATED.test(text) && !/\b(?:and|with|grep|rg)\b/.test(text)
    ? "Improve's update of the index"
    : null;
}
