import { squeeze } from '../../base/text/plain.js';
import { readDocument } from '../../plan/markdown/document.js';

/** Whether two texts differ only in how their prose is wrapped. In code, spaces are meaning. */
export function isOnlyRespaced(before: string, after: string, wordsOf = squeeze): boolean {
  return wordsOf(before) === wordsOf(after) && codeIn(before) === codeIn(after);
}

function codeIn(text: string): string {
  const code = readDocument(text).blocks.flatMap((block) => {
    if (block.kind === 'code') return block.text;
    const sources = block.kind === 'table' ? block.rows.flatMap(({ cells }) => cells) : [block.source];
    return sources.flatMap((source) => source.replace(/\n\s*/g, ' ').match(/`[^`]+`/g) ?? []);
  });
  return JSON.stringify(code);
}
