import { oneLine } from '../base/text/plain.js';
import type { Document } from './markdown/document.js';
import { blocksOf, isTitleOf } from './sections.js';
import type { Problem } from './types.js';

const HEADING = /^#{2,6} +(.+)/gm;

/** A fence that was never closed hides what follows it, to the end of the file or to the end of the next block. */
export function openFenceProblem(document: Document): Problem | null {
  const missing = (['done', 'scope'] as const).filter((part) => blocksOf(document, part).length === 0);
  for (const block of document.blocks) {
    if (block.kind !== 'code' || block.info === null) continue;
    const headings = Array.from(block.text.matchAll(HEADING), ([, title = '']) => title);
    const isLost = (title: string): boolean => missing.some((part) => isTitleOf(part, title));
    const holdsAnOpeningFence = /^ {0,3}(?:```|~~~)\w/m.test(block.text);
    const hidden = headings.find(isLost) ?? (block.isUnclosed ? headings[0] : undefined);
    if (!hidden || !(block.isUnclosed || (holdsAnOpeningFence && !/^(?:md|markdown)\b/.test(block.info)))) continue;
    const fix = 'Close it. A block that holds other fences needs a longer one, such as four backticks.';
    const message = `The code fence that opens here is not closed, so "${oneLine(hidden, 80)}" is read as code. ${fix}`;
    return { severity: 'error', line: block.line, message };
  }
  return null;
}
