import type { Document, Section } from '../markdown/document.js';
import type { Lines } from '../types.js';

/** A part of a plan, before its tasks are read. */
export interface Span extends Lines {
  /** Without its number. */
  title: string;
}

/** The outermost sections whose title begins with this numbering. */
export function numberedSections({ sections }: Document, numbering: RegExp): Span[] {
  const numbered = sections.filter(({ title }) => numbering.test(title));
  const depth = numbered.reduce((least, section) => Math.min(least, section.depth), 6);
  return spansOf(sections, (section) => section.depth === depth && numbering.test(section.title)).map((span) => ({
    ...span,
    title: span.title.replace(numbering, '') || span.title,
  }));
}

/** Each reaches to the next heading of its level. */
export function spansOf(sections: Section[], isPart: (section: Section) => boolean): Span[] {
  const spans: Span[] = [];
  let open: { span: Span; depth: number } | undefined;
  for (const section of sections) {
    if (open && section.depth > open.depth) continue;
    if (open) open.span.end = section.line;
    open = isPart(section)
      ? { span: { title: section.title, first: section.line, end: Number.MAX_SAFE_INTEGER }, depth: section.depth }
      : undefined;
    if (open) spans.push(open.span);
  }
  return spans;
}

export function isWithin({ first, end }: Lines, line: number): boolean {
  return line >= first && line < end;
}
