import { findSections, readDocument } from '../../../plan/markdown/document.js';

const LIVING =
  /^(?:progress|surprises (?:&|and) discoveries|decisions? log|outcomes? (?:&|and) retrospectives?)(?:$| ?\()/;

/** A section that records what has happened. Only the plan's owner and its executor write there. */
export interface Living {
  title: string;
  /** Its first line, from 0. */
  line: number;
  /** From its heading to its last line that is not blank. */
  text: string;
  /** How many lines it has, with the blank ones at its end. */
  span: number;
}

export function livingSections(text: string): Living[] {
  return findSections(readDocument(text), LIVING).map(({ title, line, start, end }) => ({
    title,
    line: line - 1,
    text: text.slice(start, end).trimEnd(),
    span: text.slice(start, end).replace(/\n$/, '').split('\n').length,
  }));
}

/** Which line of the old text each living line of the new text is, so that it can keep its very bytes. */
export function livingPins(before: string, after: string): Map<number, number> {
  const old = livingSections(before);
  const pins = new Map<number, number>();
  for (const [index, now] of livingSections(after).entries()) {
    const then = old[index] as Living;
    for (let at = 0; at < Math.min(now.span, then.span); at++) pins.set(now.line + at, then.line + at);
  }
  return pins;
}
