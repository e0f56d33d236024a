// Kiro: `.kiro/specs/NAME/`, whose top-level tasks are boxes such as "- [ ] 1. Title".

import type { Document } from '../markdown/document.js';
import { plainText } from '../markdown/prose.js';
import type { Span } from './format.js';

/** A star after the box marks an optional task. Subtasks are not always indented, so only their number tells. */
const NUMBER = /^(?:\\?\* ?)?(\d+)(\.\d+)*\.? /;

export function kiroParts({ blocks }: Document): Span[] {
  const spans: Span[] = [];
  let open: { span: Span; number: string } | undefined;
  for (const block of blocks) {
    const isTask = block.kind === 'paragraph' && block.hasCheckbox && block.nesting === 1;
    const [label, number = '', ofSubtask] = (isTask && NUMBER.exec(block.source)) || [];
    const startsAnother = isTask && label !== undefined && !(ofSubtask && number === open?.number);
    if (!startsAnother && block.kind !== 'heading') continue;
    if (open) open.span.end = block.line;
    open = undefined;
    if (!startsAnother) continue;
    const title = plainText(block.source.slice(label.length).replace(/\n.*/s, ''));
    open = { span: { title, first: block.line, end: Number.MAX_SAFE_INTEGER }, number };
    spans.push(open.span);
  }
  return spans;
}
