import { sha256 } from '../../../base/ids.js';
import { readDocument } from '../../../plan/markdown/document.js';
import { isKeptByCode, MARKER, sectionNamed } from './contract.js';
import { titleOf } from './entries.js';

/** What a plan says, apart from what code keeps about its refinement. Only a change to this is a delta. */
export interface Draft {
  title: string;
  sections: DraftSection[];
}

export interface DraftSection {
  name: string;
  body: string;
}

/** Takes any Markdown apart, from a one-line objective to a finished plan. No sentence of it is dropped. */
export function splitPlan(given: string, fallbackTitle: string): { draft: Draft; kept: Map<string, string> } {
  const text = unwrapped(given);
  const document = readDocument(text);
  const first = titleOf(document);
  const title = first?.depth === 1 ? first : null;
  const below = document.sections.filter((section) => section !== title && section.heading.nesting === 0);
  const depth = Math.max(2, Math.min(6, ...new Set(below.map((section) => section.depth))));
  const heads = below.filter((section) => section.depth <= depth);

  const opening = text.slice(0, title?.start ?? 0) + text.slice(title?.bodyStart ?? 0, heads[0]?.start);
  const bodies = new Map<string, string>();
  // Out of its place, front matter would read as a heading.
  const background = document.frontMatter.length ? opening.replace(/^(?:---|\+\+\+|\.\.\.) *$/gm, '') : opening;
  if (background.trim()) bodies.set('Background', trimBody(background));
  for (const [at, head] of heads.entries()) {
    const name = sectionNamed(head.title) ?? head.heading.source.replaceAll('\n', ' ');
    const body = trimBody(text.slice(head.bodyStart, heads[at + 1]?.start));
    bodies.set(name, [bodies.get(name), body].filter(Boolean).join('\n\n'));
  }
  const sections = [...bodies].filter(([name]) => !isKeptByCode(name)).map(([name, body]) => ({ name, body }));
  return {
    draft: { title: title?.heading.source.replaceAll('\n', ' ') ?? fallbackTitle, sections },
    kept: new Map([...bodies].filter(([name]) => isKeptByCode(name))),
  };
}

export function bodyOf(draft: Draft, name: string): string {
  return draft.sections.find((section) => section.name === name)?.body ?? '';
}

/** The same for two drafts that differ only in spacing, bullets or the order of their sections. */
export function hashOf({ title, sections }: Draft): string {
  const contents = sections.map(({ name, body }) => `${name}\n${wordsOf(body)}`).sort();
  return sha256([title, ...contents].join('\n')).slice(0, 16);
}

export function wordsOf(text: string): string {
  return linesOf(text).join(' ');
}

/** The share of the earlier draft's lines that were removed, replaced or added to, at most 1. */
export function rewriteRatio(before: Draft, after: Draft): number {
  const textOf = ({ sections }: Draft): string => sections.map(({ body }) => body).join('\n');
  const [old, now] = [textOf(before), textOf(after)];
  const changed = Math.max(lostLines(old, now).length, lostLines(now, old).length);
  return Math.min(1, Math.ceil((100 * changed) / Math.max(1, linesOf(old).length)) / 100);
}

export function lostLines(before: string, after: string): string[] {
  const left = new Map<string, number>();
  for (const line of linesOf(after)) left.set(line, (left.get(line) ?? 0) + 1);
  return linesOf(before).filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count <= 0;
  });
}

export function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .map((line) => line.replace(/^[-*+•] /, ''))
    .filter(Boolean);
}

/** Keeps the first line's indentation, which may make it code. */
export function trimBody(body: string): string {
  return body.trimEnd().replace(/^\s*\n/, '');
}

/** Without the block's tags, its marker, and a fence around the whole. */
function unwrapped(given: string): string {
  const text = /^\s*(`{3,}|~{3,})(?:md|markdown) *\n([\s\S]*)\n\1$/.exec(given.trimEnd())?.[2] ?? given;
  const lines = text.split('\n').filter((line) => !/^<\/?proposed_plan>$/.test(line.trim()));
  const filled = lines.flatMap((line, at) => (line.trim() ? [at] : []));
  const markers = [lines.findIndex((line) => MARKER.test(line)), filled.at(-1)];
  return lines.filter((line, at) => !(markers.includes(at) && MARKER.test(line))).join('\n');
}
