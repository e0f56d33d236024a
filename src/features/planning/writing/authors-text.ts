// What a review leaves as its author wrote it: all of a plan that a draft has no field for.

import { plainWords } from '../../../base/text/plain.js';
import type { Block } from '../../../plan/markdown/blocks.js';
import { type Document, labelOf, readDocument, type Section } from '../../../plan/markdown/document.js';
import { stopConditionsOf } from '../../../plan/outline.js';
import { blocksOf, isTitleOf, stepSectionsOf } from '../../../plan/sections.js';

/** The name under which a planner can give up the text between the title and the first section. */
export const INTRODUCTION = 'Introduction';

const RESTATED_TITLE = /^(?:why this matters|conventions)$/;
const RESTATED_BLOCK = /improve-gates|codex-improve-environment/i;
const NOTE_ON_A_RESTATED_BLOCK = /^<!-- prettier-ignore -->\n(?=`+json (?:improve-gates|codex-improve-environment))/gm;
const RESTATED_FIELD =
  /^\W*(?:priority|effort|risk|category|lane|depends[ _-]?on|planned[ _-]?at|improve[ _-]contract|issue)[*_ ]*[:：].*\n?/gim;

export interface AuthorsText {
  frontMatter: string;
  introduction: string;
  sections: AuthorsSection[];
}

interface AuthorsSection {
  title: string;
  /** From its heading on. */
  text: string;
  /** Whether it stood before the scope, the steps and the done criteria. */
  isEarly: boolean;
}

/** `departures` name the sections and STOP conditions that the planner gives up. */
export function authorsText(written: string, departures: string[]): AuthorsText {
  const original = written.replace(NOTE_ON_A_RESTATED_BLOCK, '');
  const document = readDocument(original);
  const givenUp = new Set(departures.map(plainWords));
  const [first] = document.sections;
  const title = first?.depth === 1 ? first : null;
  const below = document.sections.filter((section) => section !== title && section.heading.nesting === 0);
  const depth = below.reduce((least, section) => Math.min(least, section.depth), 6);
  const heads = below.filter((section) => section.depth === depth);

  const core = new Set<Block>([
    ...(['scope', 'steps', 'done'] as const).flatMap((part) => blocksOf(document, part)),
    ...stepSectionsOf(document).map(({ heading }) => heading),
  ]);
  const restated = new Set([...core, ...blocksOf(document, 'currentState')]);
  const dropsAStop = stopConditionsOf(document).some((condition) => givenUp.has(plainWords(condition)));
  const goes = (section: Section): boolean =>
    restated.has(section.heading) ||
    givenUp.has(plainWords(section.title)) ||
    (section.depth === depth && RESTATED_TITLE.test(labelOf(section.title))) ||
    (dropsAStop && isTitleOf('stop', section.title));
  const between = remainder(document, below.filter(goes));

  const frontLines = document.frontMatter.length && document.frontMatter.length + 2;
  const frontEnd = original.split('\n', frontLines).join('\n').length;
  const opening = between(frontEnd, title?.start ?? frontEnd) + between(title?.bodyStart ?? frontEnd, heads[0]?.start);
  const introduction = opening.replace(RESTATED_FIELD, '');
  const coreStart = below.find(({ heading }) => core.has(heading))?.start ?? original.length;
  return {
    frontMatter: original.slice(0, frontEnd).replace(/^(?:lane|planned[ _-]?at) *[:=].*\n/gim, ''),
    introduction: introduction.trim() && !givenUp.has(plainWords(INTRODUCTION)) ? trimLines(introduction) : '',
    sections: heads.flatMap(({ title, start, bodyStart, end }) => {
      const isStatus = labelOf(title) === 'status';
      const body = isStatus ? between(bodyStart, end).replace(RESTATED_FIELD, '') : between(bodyStart, end);
      // What is left of the status goes below the new fields, under their heading.
      const text = trimLines(isStatus ? body : original.slice(start, bodyStart) + body);
      return body.trim() ? { title, text, isEarly: start < coreStart } : [];
    }),
  };
}

/** Slices of the text, without these sections and without the blocks of gates and environment. */
function remainder({ text, blocks }: Document, sections: Section[]): (from: number, to?: number) => string {
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  const offsetOf = (block?: Block): number => (block && lineStarts[block.line - 1]) ?? text.length;
  const fences = blocks.flatMap((block, at) =>
    block.kind === 'code' && RESTATED_BLOCK.test(block.info ?? '')
      ? { start: offsetOf(block), end: offsetOf(blocks[at + 1]) }
      : [],
  );
  const isCut = new Uint8Array(text.length);
  for (const { start, end } of [...sections, ...fences]) isCut.fill(1, start, end);
  return (from, to) => text.slice(from, to).replace(/[^\n]*\n?/g, (line, at: number) => (isCut[from + at] ? '' : line));
}

function trimLines(text: string): string {
  const end = text.indexOf('\n', text.trimEnd().length);
  return text.slice(0, end < 0 ? undefined : end).replace(/^\s*\n/, '');
}
