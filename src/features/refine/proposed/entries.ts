import type { Block } from '../../../plan/markdown/blocks.js';
import { type Document, readDocument, type Section } from '../../../plan/markdown/document.js';
import { MARKER, PLACEHOLDER, type SectionName, sectionNamed } from './contract.js';

const QUOTED = /"(?:[^"\\\n]|\\.)*"/;
/** `key=value` anywhere, or `key: value` where a field can begin. Nothing in a quoted value is a key. */
const KEY = new RegExp(
  `(?<![^\\s;,(])([a-z][a-z_]{1,40})=(${QUOTED.source}(?=;|$))?|(?:^|; *)([a-z][a-z_ -]{1,40}): `,
  'gim',
);
/** A key, or a whole field, in bold or as code. */
const MARKED_KEY = new RegExp(
  `=${QUOTED.source}(?=;|$)|(?<![^\\s;,(])(\\*\\*|\`)([a-z][\\w -]{1,40}(?::|=[^*\`\\n]*|(?=\\1[:=])))\\1`,
  'gim',
);
const ALIASES: Record<string, string> = { verification: 'verification_plan', verify: 'verification_plan' };

/** One row of a table, one item of a list with what it holds, or one line of prose. */
export interface Entry {
  line: number;
  text: string;
  fields: Map<string, string>;
}

/** A proposed plan, ready to be asked about its sections. */
export class Proposal {
  readonly document: Document;
  /** In the order of the text. A deeper heading of the same name is only a subsection. */
  readonly sections = new Map<SectionName, Section>();
  readonly repeated: Section[] = [];

  constructor(readonly text: string) {
    this.document = readDocument(text);
    const title = titleOf(this.document);
    const named = this.document.sections.filter((section) => section !== title && sectionNamed(section.title));
    const depth = named.reduce((least, section) => Math.min(least, section.depth), 6);
    for (const section of named.filter((candidate) => candidate.depth === depth)) {
      const name = sectionNamed(section.title) as SectionName;
      if (this.sections.has(name)) this.repeated.push(section);
      else this.sections.set(name, section);
    }
  }

  entries(name: SectionName): Entry[] {
    return entriesOf(this.sections.get(name)?.blocks ?? []);
  }

  /** The fields of all of a section's entries together. */
  values(name: SectionName): Map<string, string> {
    return new Map(this.entries(name).flatMap(({ fields }) => [...fields]));
  }

  lineOf(name: SectionName): number | null {
    return this.sections.get(name)?.line ?? null;
  }
}

/** The first heading. It may read like a section, as "Rollback" does, if no other is of its rank. */
export function titleOf({ sections: [first, ...rest] }: Document): Section | null {
  if (!first) return null;
  return !sectionNamed(first.title) || (first.depth === 1 && rest.every(({ depth }) => depth > 1)) ? first : null;
}

/** "None.", which stands for no entries. */
export function saysNone({ text }: Entry): boolean {
  return /^\W*(?:none|n\/a|no (?:open |scope |material )?(?:questions|changes?|findings|assumptions))\b/i.test(text);
}

function entriesOf(blocks: Block[]): Entry[] {
  const entries: Entry[] = [];
  const add = (line: number, text: string) => entries.push({ line, text, fields: fieldsOf(text) });
  // An entry may also be a subheading such as "Iteration 3", with one field to an item below it.
  let isUnderHeading = false;
  for (const block of blocks) {
    if (block.kind === 'heading') {
      const number = /^iteration (\d+)/i.exec(block.source)?.[1];
      isUnderHeading = number !== undefined;
      if (number) add(block.line, `iteration=${number}`);
    } else if (block.kind === 'table') {
      for (const { cells, line } of block.rows) {
        const fields = new Map(block.header.map((name, at) => [keyOf(name), bare(cells[at] ?? '')]));
        entries.push({ line, text: cells.join(' | '), fields });
      }
    } else {
      const text = block.kind === 'code' ? block.text : block.source;
      const opensEntry = block.kind === 'paragraph' && block.opensItem && block.nesting === 1;
      const holder = isUnderHeading || (block.nesting > 0 && !opensEntry) ? entries.at(-1) : undefined;
      if (holder) {
        holder.text += `\n${text}`;
        for (const [key, value] of fieldsOf(text)) if (!holder.fields.has(key)) holder.fields.set(key, value);
      } else if (opensEntry) add(block.line, text);
      else for (const [at, line] of text.split('\n').entries()) if (isStatement(line)) add(block.line + at, line);
    }
  }
  return entries;
}

/** A line that ends in a colon only introduces what follows, and some plans repeat their marker last. */
function isStatement(line: string): boolean {
  return /[^:\s]/.test(line.trimEnd().slice(-1)) && !MARKER.test(line);
}

/** A value as it must be written to be read back as it is. */
export function fieldValue(text: string): string {
  // A quotation mark or a backtick could pair with one in the next field.
  const isClosed = !/[";]/.test(text) && text.split('`').length % 2 === 1;
  return isClosed && fieldsOf(`key=${text}`).get('key') === text && !hasPlaceholder(text) ? text : quoted(text);
}

export function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

/** Words such as "same as above" in place of content. In code or in quotation marks they are content. */
export function hasPlaceholder(text: string): boolean {
  return text.replace(new RegExp(`${QUOTED.source}|\`[^\`]*\``, 'g'), '').search(PLACEHOLDER) >= 0;
}

function fieldsOf(source: string): Map<string, string> {
  const text = source.replace(MARKED_KEY, (whole, _, inner?: string) => inner ?? whole);
  const keys = [...text.matchAll(KEY)];
  const fields = keys.map(({ 0: whole, 1: name, 2: inQuotes, 3: label, index }, at): [string, string] => [
    keyOf(name ?? label ?? ''),
    inQuotes?.slice(1, -1).replace(/\\(["\\])/g, '$1') ?? bare(text.slice(index + whole.length, keys[at + 1]?.index)),
  ]);
  return new Map(fields.reverse());
}

function keyOf(name: string): string {
  const key = bare(name).toLowerCase().replace(/[ -]+/g, '_');
  return Object.hasOwn(ALIASES, key) ? String(ALIASES[key]) : key;
}

function bare(value: string): string {
  return value
    .trim()
    .replace(/\s*[;,]$/, '')
    .replace(/^(\*\*|`)([^*`]*)\1(\.?)$/, '$2$3');
}
