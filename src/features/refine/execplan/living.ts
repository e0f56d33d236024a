import { findSections, readDocument } from '../../../plan/markdown/document.js';

const LIVING =
  /^(?:progress|surprises (?:&|and) discoveries|decisions? log|outcomes? (?:&|and) retrospectives?)(?:$| ?\()/;

/** A section that records what has happened. Lines may be added to it, and none changed. */
interface Living {
  title: string;
  /** Its first line, from 0. */
  line: number;
  /** From its heading on. */
  lines: string[];
}

/** The title of a living section that has lost or changed a line, or that now stands twice. */
export function harmedSection(before: string, after: string): string | undefined {
  const [old, now] = [livingSections(before), livingSections(after)];
  const count = (sections: Living[], name: string): number => sections.filter(({ title }) => title === name).length;
  const changed = old.find((then) => {
    const pinned = new Set(pinsOf(then, old, now).map(([, line]) => line - then.line));
    return then.lines.some((line, at) => line.trim() && !pinned.has(at));
  });
  return (changed ?? now.find(({ title }) => count(now, title) > Math.max(1, count(old, title))))?.title;
}

/** Which line of the old text each living line of the new text is, so that it can keep its very bytes. */
export function livingPins(before: string, after: string): Map<number, number> {
  const [old, now] = [livingSections(before), livingSections(after)];
  return new Map(old.flatMap((then) => pinsOf(then, old, now)));
}

function livingSections(text: string): Living[] {
  return findSections(readDocument(text), LIVING).map(({ title, line, start, end }) => ({
    title,
    line: line - 1,
    lines: text.slice(start, end).replace(/\n$/, '').split('\n'),
  }));
}

/** Finds the lines of a section, in their order, in the section that it has become. */
function pinsOf(then: Living, old: Living[], now: Living[]): [number, number][] {
  const isNamesake = ({ title }: Living): boolean => title === then.title;
  const section = now.filter(isNamesake)[old.filter(isNamesake).indexOf(then)];
  if (!section) return [];
  let from = 0;
  return then.lines.flatMap((line, at): [number, number][] => {
    // An entry may have taken the place of a blank line.
    const found = line.trim() ? section.lines.indexOf(line, from) : section.lines[from] === line ? from : -1;
    if (found < 0) return [];
    from = found + 1;
    return [[section.line + found, then.line + at]];
  });
}
