import { plainText } from './markdown/prose.js';

const WORDS = ['critical', 'high', 'medium', 'low'];

/** "P1", "1" and "high" give 1. */
export function priorityOf(source: string): number | null {
  const text = plainText(source.slice(0, 200)).toLowerCase();
  const digit = /^\W*p?(\d)\b/.exec(text)?.[1];
  if (digit) return Number(digit);
  const rank = WORDS.findIndex((word) => text.startsWith(word));
  return rank < 0 ? null : rank;
}
