import type { Field } from './fields.js';
import type { Block } from './markdown/blocks.js';
import { type Document, findSections } from './markdown/document.js';
import { plainText, readProse, spell } from './markdown/prose.js';
import { blocksOf, isTitleOf, stepSectionsOf } from './sections.js';
import type { Plan } from './types.js';

const TITLE_NUMBER = /^(?:(?:plan[o]?|plán|计划) ?#?\d+[a-z]?|\d{2,}[a-z]?|plan|execplan) ?(?:[:：]|[.—–-] ) ?/i;

export function formatOf(document: Document, isNumbered: boolean): Plan['format'] {
  const has = (title: RegExp) => findSections(document, title).length > 0;
  if (/^<proposed_plan>/m.test(document.text) || has(/^(?:contract signals|round delta)$/)) return 'proposed';
  const livingParts = [/^progress$/, /^surprises/, /^decision log$/, /^plan of work$/, /^validation and acceptance$/];
  if (livingParts.filter(has).length >= 3) return 'execplan';
  return isNumbered ? 'numbered' : 'task';
}

/** The first heading without its number; failing that, the first words. */
export function titleOf({ sections, frontMatter, blocks }: Document): string {
  const heading = sections.find(({ depth }) => depth === 1) ?? sections[0];
  const declared = frontMatter.find((line) => /^title:/i.test(line))?.replace(/^title: *["']?|["']$/gi, '');
  const opening = blocks.find((block) => block.kind === 'paragraph')?.source.split('\n')[0] ?? '';
  const isTitle =
    heading && (heading.depth === 1 || !(isTitleOf('done', heading.title) || /^status$/i.test(heading.title)));
  const title = (isTitle ? heading.title : declared) ?? plainText(opening).slice(0, 80);
  return title.replace(TITLE_NUMBER, '').slice(0, 200);
}

/** From the status field, or else from a sentence or the drift check. A date is not a commit. */
export function plannedAtOf({ text }: Document, field: Field | undefined): string | null {
  const stated = /\b(?!20\d{6}\b)[\da-f]{7,40}\b/.exec(field?.value ?? '')?.[0];
  const told = /\b(?:planned|written) (?:at|against)\W{1,6}(?:commit\W{1,4})?([\da-f]{7,40})\b/i.exec(text)?.[1];
  return stated ?? told ?? /drift check[^`]{0,80}`git diff [^`]{0,20}?\b([\da-f]{7,40})\.\./i.exec(text)?.[1] ?? null;
}

export function stepsOf(document: Document): string[] {
  const numbered = stepSectionsOf(document).map(({ title }) => title);
  if (numbered.length > 0) return numbered;
  const blocks = blocksOf(document, 'steps');
  const headings = blocks
    .flatMap((block) => (block.kind === 'heading' ? [plainText(block.source)] : []))
    .filter((title) => !isTitleOf('steps', title));
  return headings.length > 0 ? headings : statementsIn(blocks);
}

export function stopConditionsOf(document: Document): string[] {
  return statementsIn(blocksOf(document, 'stop'));
}

/** The outermost bullets, or the paragraphs if there are none. */
function statementsIn(blocks: Block[]): string[] {
  const paragraphs = blocks.filter((block) => block.kind === 'paragraph');
  const items = paragraphs.filter(({ opensItem, nesting }) => opensItem && nesting === 1);
  return (items.length > 0 ? items : paragraphs).map(({ source }) => spell(readProse(source)));
}
