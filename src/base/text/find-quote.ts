import { squeeze } from './plain.js';

const SHORTEST_QUOTE = 4;
/** A shorter quote, such as "else", is in every file. It counts only if it stands in this one once. */
const SHORTEST_REPEATED_QUOTE = 8;
const LONGEST_QUOTE = 6000;
const LOOK_ALIKES = ["'‘’", '"“”', '‐‑–—−-'];

/** The occurrence nearest to the line, however it is indented or wrapped. Nothing beyond the quote is returned. */
export function findQuote(text: string, quote: string, near = 1): { line: number; quote: string } | null {
  const wanted = squeeze(quote);
  if (wanted.length < SHORTEST_QUOTE || quote.length > LONGEST_QUOTE) return null;
  let best: { line: number; index: number; match: string } | null = null;
  let [line, counted] = [1, 0];
  for (const { 0: match, index } of text.matchAll(howeverTyped(wanted))) {
    if (best && wanted.length < SHORTEST_REPEATED_QUOTE) return null;
    for (; counted < index; counted++) if (text[counted] === '\n') line++;
    if (!best || Math.abs(line - near) < Math.abs(best.line - near)) best = { line, index, match };
  }
  if (!best) return null;
  const before = text.slice(text.lastIndexOf('\n', best.index) + 1, best.index);
  return { line: best.line, quote: (/^[ \t]*$/.test(before) ? before : '') + best.match };
}

/** Matches these words with any white space between them, and any typeface's quotation marks and dashes. */
export function howeverTyped(text: string): RegExp {
  const source = squeeze(text).replace(/\W/g, (sign) => {
    const alike = LOOK_ALIKES.find((signs) => signs.includes(sign));
    return sign === ' ' ? '\\s+' : alike ? `[${alike}]` : `\\${sign}`;
  });
  return new RegExp(source, 'g');
}
