import { type Prose, spell, withoutAsides } from '../markdown/prose.js';

/** Words that allow a command to fail, or that make it someone else's to run. */
const EXCUSE =
  /\b(?:or(?! more| fewer| less| warnings?| errors?)|unless|except\w*|if(?! needed)|when|where available|otherwise|apart from|aside from|other than|beyond|besides|outside|modulo|excluding|ignoring|but|may|might|optional\w*|best[ -]effort|informational|pre-?existing|baseline|known|flaky|no new|skip(?:ped)? (?:if|when|it)|operator|manual\w*|by hand|human|reviewer|live|staging|in ci|on ci|needs?|requires?|once|until|temporar\w+|exceto|salvo|ou|pokud|nebo)\b|除了|除非|如果|或/i;
/** Words that set up a state, a place or a time which a gate would not have. */
const SETTING =
  /\b(?:after|before|while|during|without (?:the|a|an) |revert\w*|against|running|started|(?:is |are )?(?:un)?set\b|on (?:macos|windows|ios|android|a device|the (?:server|host|base|old)))|\b(?:in|from|inside|within|under|with) (?:the |a |each |both )?(?:[\uE000-\uF8FF](?! in detail)|\S+\/|\S+ (?:folder|directory|dir|package|workspace|container|shell)\b)/i;
const AT_THE_ROOT = /\(?\b(?:from|at|in) (?:the )?(?:repo(?:sitory)?|project|workspace|worktree) root\b\)?,?/gi;

export function excusesFailure(words: string): boolean {
  return EXCUSE.test(words);
}

export function setsAScene(words: string): boolean {
  return SETTING.test(withoutRoot(words));
}

/** "From the repository root" says only where gates run anyway. */
export function withoutRoot(words: string): string {
  return words.replace(AT_THE_ROOT, '');
}

/** Whether words beside a command ask for something more. A short aside only explains, unless it asks for tests. */
export function asksForMore(words: string): boolean {
  const statement = withoutAsides(words).replace(
    /\b(?:and|then|run|both|all|of|the|commands?|tests?|pass(?:es)?|exits? (?:code )?\d|(?:with )?no (?:errors|failures|matches|output))\b/gi,
    '',
  );
  return /[\p{L}\p{N}\uE000-\uF8FF]/u.test(statement) || /\b(?:new|incl\w*|plus|must)\b/i.test(words);
}

const SCOPE_ROW =
  /^(?:git (?:status|diff)[^,;]{0,60}? (?:shows?|lists?|is|→|clean) ?)?(?:no (?:\w+ ){0,3}(?:outside|out-of-scope)|nothing outside|only (?:\w+ ){0,4}in[- ]scope|only (?:the )?files (?:listed )?in (?:the )?(?:in-)?scope|outside the (?:\w+ )?in-scope|nenhum arquivo fora)/i;
const SCOPE_WORDS =
  /\b(?:git|status|diff|shows?|lists?|is|are|was|were|has|have|been|clean|no|nothing|only|the|this|plan's|files?|paths?|changes?|edits?|listed|above|in|of|out|outside|scope|list|set|section|modified|changed|touched|created|added|staged|edited|or|and|short|porcelain|stat|name|tracked|source|one|two|three|four|five|six|seven|nenhum|arquivo|fora|da|do|lista|escopo|modificado)\b/gi;
const INDEX_ROW = /plans\/(?:[\w-]+\/)?README\.md|\b(?:status|index|plan(?:'s)?) row\b|\bplan index\b/i;

/** Whether the words are the usual row about scope or the index, both of which Improve sees to itself. */
export function isStockRow(prose: Prose, slice: string): boolean {
  const text = spell(prose, withoutAsides(slice), '').replace(/^(?:and |, )/, '');
  if (SCOPE_ROW.test(text)) return !/\p{L}/u.test(text.replace(SCOPE_WORDS, ''));
  const isAboutStatus = /\b(?:updated?|marked|done|atualizad[ao]|aktualizov\w+)\b|更新/i.test(text);
  return INDEX_ROW.test(text) && isAboutStatus && text.length < 100 && !/\band\b|\bgrep\b/.test(text);
}
