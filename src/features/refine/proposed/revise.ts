import { oneLine, plainWords } from '../../../base/text/plain.js';
import { readDocument } from '../../../plan/markdown/document.js';
import { isOnlyRespaced } from '../spacing.js';
import { isKeptByCode, sectionNamed, TAG } from './contract.js';
import { bodyOf, type Draft, type DraftSection, linesOf, lostLines, trimBody, wordsOf } from './draft.js';
import type { PassReply, Removal } from './reply.js';

/** Fewer lost lines than this are a correction, not a removal. */
const SUBSTANTIAL_LINES = 3;

export interface Revision {
  draft: Draft;
  touched: string[];
  refused: string[];
  /** Those that quote text which is really gone. */
  removals: Removal[];
}

/** Takes each rewritten section that really differs, stays in its bounds, and justifies what it takes away. */
export function revise(before: Draft, reply: Pick<PassReply, 'sections' | 'removals'>): Revision {
  const result: Revision = { draft: before, touched: [], refused: [], removals: [] };
  for (const section of reply.sections) {
    const name = nameIn(result.draft, section.name);
    const [old, body] = [bodyOf(result.draft, name), trimBody(section.body)];
    if (isOnlyRespaced(old, body, wordsOf)) continue;
    const removals = reply.removals.filter((removal) => justifies(removal, old, body));
    const why =
      (isKeptByCode(name) ? 'Improve writes that section' : null) ??
      (staysInBounds(name, body) ? null : 'it holds a top-level heading, an unclosed fence or a block tag') ??
      (isSubstantial(old, body) && !removals.length ? 'it drops much of the text with no entry in removals' : null);
    if (why) {
      result.refused.push(`The new "${name}" was not taken: ${why}.`);
      continue;
    }
    result.draft = withSection(result.draft, { name, body });
    result.touched.push(name);
    result.removals.push(...removals);
  }
  return result;
}

/** The draft's own name for a section, however a model spells it. */
export function nameIn({ sections }: Draft, given: string): string {
  const name = oneLine(given.replace(/^[#\s]+/, ''), 200);
  return sectionNamed(name) ?? sections.find((known) => known.name.toLowerCase() === name.toLowerCase())?.name ?? name;
}

function staysInBounds(name: string, body: string): boolean {
  const text = `## ${name}\n\n${body}\n\n## Next\n`;
  const heads = readDocument(text).sections.filter(({ depth }) => depth <= 2);
  return name !== '' && text.search(TAG) < 0 && heads.length === 2 && heads[1]?.bodyStart === text.length;
}

function isSubstantial(old: string, body: string): boolean {
  const lost = lostLines(old, body).filter((line) => !wordsOf(body).includes(line)).length;
  return !body || (lost >= SUBSTANTIAL_LINES && lost > linesOf(old).length / 2);
}

function justifies({ quote, harmIfKept, benefit }: Removal, old: string, body: string): boolean {
  const isIn = (text: string): boolean => plainWords(text).includes(plainWords(quote));
  return !!harmIfKept.trim() && !!benefit.trim() && isIn(old) && !isIn(body);
}

function withSection(draft: Draft, section: DraftSection): Draft {
  const at = draft.sections.findIndex(({ name }) => name === section.name);
  const replacement = section.body ? [section] : [];
  return { ...draft, sections: draft.sections.toSpliced(at < 0 ? draft.sections.length : at, 1, ...replacement) };
}
