import type { Block } from './markdown/blocks.js';
import { type Document, labelOf } from './markdown/document.js';
import { type Prose, plainText, readProse } from './markdown/prose.js';
import { blocksOf } from './sections.js';

type Side = 'in' | 'out';

/** One bullet, sentence or row of a plan's scope. */
export interface ScopeEntry {
  side: Side;
  prose: Prose;
  line: number;
  nesting: number;
}

const OUT_LABEL =
  /^(?:(?:explicitly |files? |strictly )?(?:out[ -]of[ -]scope|not in[ -]scope|off[ -]limits)|out$|non-?goals|(?:files? )?(?:do not|don't|must not|never|not to) (?:touch|modify|change|edit)|(?:excluded|forbidden|untouched|unchanged|references?|context)(?: files| paths| only)?$|read[ -]only|fora d[eo] escopo|fuera de|mimo rozsah|范围外|不在范围|超出范围)/;
const IN_LABEL =
  /^(?:(?:files? |paths? )?in[ -]scope|in$|(?:allowed|affected|changed|modified|touched|target) (?:files|paths)|files? (?:you may|to) (?:modify|change|edit|touch|create|delete)|files? (?:changed|touched|affected)|(?:only )?(?:modify|touch|edit) only|(?:dentro d|n|em )[eo]? ?escopo|v rozsahu|范围内|在范围)/;
/** These mean "in scope" only within a scope section. */
const ACTION_LABEL =
  /^(?:delete|remove|modify|edit|create|add|new|rename|move|update|change|touch|files?|included?)(?: files?| only)?$/;

/** Everything listed as in or out of scope, under whichever label, heading or column. */
export function readScopeEntries(document: Document): ScopeEntry[] {
  const section = new Set(blocksOf(document, 'scope'));
  const entries: ScopeEntry[] = [];
  let side: Side | null = null;
  let heading: { side: Side; depth: number } | null = null;
  let labelNesting = -1;
  for (const block of document.blocks) {
    const inSection = section.has(block);
    if (block.kind === 'heading') {
      const named = sideOf(plainText(block.source), inSection);
      if (named) heading = { side: named, depth: block.depth };
      else if (heading && block.depth <= heading.depth) heading = null;
      side = heading?.side ?? null;
      labelNesting = -1;
      continue;
    }
    // Outside a scope section, a label owns its own list and no more.
    if (!inSection && !heading && block.kind === 'paragraph' && block.nesting <= labelNesting) side = null;
    if (!inSection && !side && !(block.kind === 'paragraph' && /^.{0,30}scope\b/i.test(block.source))) continue;
    for (const { source, line, column } of partsOf(block)) {
      const prose = readProse(source);
      const [label = '', rest = ''] = splitLabel(prose.text, source);
      const named = sideOf(label, inSection);
      // "Delete: …" as one bullet among the exclusions does not end them.
      const isLabel = named && !(side === 'out' && block.nesting > 0 && ACTION_LABEL.test(labelOf(label)));
      if (isLabel) [side, labelNesting] = [named, block.nesting];
      const text = isLabel ? rest : prose.text;
      const current = column ?? side ?? (inSection ? 'in' : null);
      if (current && text) entries.push({ side: current, prose: { ...prose, text }, line, nesting: block.nesting });
    }
  }
  return entries;
}

function sideOf(title: string, inSection: boolean): Side | null {
  const label = labelOf(title.replace(/ ?[(（].*/, ''));
  if (OUT_LABEL.test(label)) return 'out';
  return IN_LABEL.test(label) || (inSection && ACTION_LABEL.test(label)) ? 'in' : null;
}

/** "In scope (only these): a, b" gives the label and "a, b". Without a colon, the label ends where its bold does. */
function splitLabel(text: string, source: string): string[] {
  const colon = /^((?:[^:：(（\uE000-\uF8FF]|[(（][^)）]{0,300}[)）]){1,80})[:：] ?(.*)/.exec(text);
  if (colon) return colon.slice(1);
  const label =
    /^\*\*([^*`]{1,80})\*\*/.exec(source)?.[1] ?? /^[^\uE000-\uF8FF]{1,40}(?=$|[\uE000-\uF8FF])/.exec(text)?.[0] ?? '';
  return [label, text.slice(label.length).replace(/^ ?(?:\([^)]*\))?[ .—–-]*/, '')];
}

function partsOf(block: Block): { source: string; line: number; column?: Side | null }[] {
  const { line } = block;
  if (block.kind === 'paragraph') {
    // Both labels often share a paragraph.
    const parts = block.source.split(/\n(?=\*\*|(?:out of|in) scope)|(?<=[.;] )(?=\**out(?: of scope)?\**:)/i);
    return parts.map((source) => ({ source, line }));
  }
  if (block.kind === 'code') {
    const rows = block.text.split('\n').filter((row) => row.trim());
    return rows.map((row) => ({ source: row.trim().replace(/^\S+/, '`$&`'), line }));
  }
  if (block.kind !== 'table') return [];
  const sides = block.header.map((name) => sideOf(plainText(name), false));
  return block.rows.flatMap(({ cells, line }) =>
    sides.includes('out')
      ? cells.map((source, at) => ({ source, line, column: sides[at] }))
      : [{ source: cells.join(' — '), line }],
  );
}
