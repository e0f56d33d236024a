import { inlineParser } from './parser.js';

/**
 * Inline Markdown made ready for patterns. Emphasis and links are reduced to their words, what is struck out is gone,
 * and each code span is one private-use character, a mark. So `;` or "or" inside a command is never taken for the sentence's own,
 * and any slice of `text` still says which spans it holds.
 */
export interface Prose {
  text: string;
  codes: string[];
}

/** A pattern's source for one mark. */
export const MARK = '[\\uE000-\\uF8FF]';
const MARKS = new RegExp(MARK, 'g');
const FIRST_MARK = 0xe000;
const MAX_MARKS = 0x1900;

export function readProse(source: string): Prose {
  const codes: string[] = [];
  let text = '';
  let struck = 0;
  // The parser would keep the indentation of a line that is wrapped inside a code span.
  for (const token of inlineParser.parseInline(source.replace(/\n[ \t]+/g, '\n'), {})[0]?.children ?? []) {
    if (token.tag === 's') struck += token.nesting;
    if (struck > 0) continue;
    if (token.type === 'code_inline' && codes.length < MAX_MARKS) {
      text += String.fromCharCode(FIRST_MARK + codes.push(token.content.trim()) - 1);
    } else {
      text += token.type.endsWith('break') ? ' ' : token.content.replace(MARKS, '');
    }
  }
  return { text: text.replace(/<br ?\/?>|\s+/g, ' ').trim(), codes };
}

/** The code spans in a slice of the prose's text. */
export function codesIn({ codes }: Prose, slice: string): string[] {
  return (slice.match(MARKS) ?? []).map((mark) => codeAt(codes, mark));
}

/** The prose, or a slice of its text, with the code spans written out between `fence`s. */
export function spell({ text, codes }: Prose, slice = text, fence = '`'): string {
  return slice.replace(MARKS, (mark) => fence + codeAt(codes, mark) + fence);
}

/** Inline Markdown as bare words. */
export function plainText(source: string): string {
  const prose = readProse(source);
  return spell(prose, prose.text, '');
}

/** The text without its parentheses and what they hold. An unclosed one runs to the end. */
export function withoutAsides(text: string): string {
  let depth = 0;
  let kept = '';
  for (const character of text) {
    if ('(（'.includes(character)) depth++;
    else if (depth === 0) kept += character;
    else if (')）'.includes(character)) depth--;
  }
  return kept.replace(/ +/g, ' ').trim();
}

function codeAt(codes: string[], mark: string): string {
  return codes[mark.charCodeAt(0) - FIRST_MARK] ?? '';
}
