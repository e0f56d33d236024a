import { createRequire } from 'node:module';
import { stripVTControlCharacters } from 'node:util';

/** In terminal columns. The library takes 50 ms to load, so text in which a character is a column is spared it. */
export function textWidth(cell = ''): number {
  const text = stripVTControlCharacters(cell);
  if (/^[ -~]*$/.test(text)) return text.length;
  const library: typeof import('string-width') = createRequire(import.meta.url)('string-width');
  return library.default(text);
}
