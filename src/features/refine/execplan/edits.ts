import * as z from 'zod';
import { findQuote } from '../../../base/text/find-quote.js';
import { squeeze } from '../../../base/text/plain.js';
import { readDocument } from '../../../plan/markdown/document.js';
import { type Living, livingSections } from './living.js';

const MAX_EDITS = 100;

export const editSchema = z.object({
  kind: z.enum(['fixed', 'added', 'strengthened']),
  summary: z.string(),
  evidence: z.object({ file: z.string(), quote: z.string() }),
  find: z.string(),
  replace: z.string(),
});

export type Edit = z.infer<typeof editSchema>;

export interface Edited {
  text: string;
  applied: Edit[];
  refused: { edit: Edit; why: string }[];
}

/** Applies, in order, each edit that traces back to the code and leaves the title and the living sections alone. */
export function applyEdits(plan: string, edits: Edit[], readEvidence: (file: string) => string | null): Edited {
  const result: Edited = { text: plan, applied: [], refused: [] };
  const [living, title] = [livingSections(plan), titleOf(plan)];

  for (const [index, edit] of edits.entries()) {
    const [find, replace] = [withLf(edit.find), withLf(edit.replace)];
    const pieces = find ? result.text.split(find) : [`${result.text.trimEnd()}\n\n`, '\n'];
    const next = pieces.join(find ? replace : replace.trim());
    const why =
      (index >= MAX_EDITS ? `a pass makes at most ${MAX_EDITS} edits` : null) ??
      whyUngrounded(edit, readEvidence) ??
      (pieces.length === 2 ? null : 'the text to replace is not in the plan exactly once') ??
      (squeeze(next) === squeeze(result.text) ? 'it changes only spacing' : null) ??
      whyNotLiving(living, livingSections(next)) ??
      (title === null || titleOf(next) === title ? null : 'it would change the title');
    if (why) result.refused.push({ edit, why });
    else Object.assign(result, { text: next, applied: [...result.applied, edit] });
  }
  return result;
}

function whyUngrounded({ evidence: { file, quote } }: Edit, read: (file: string) => string | null): string | null {
  if (!/\w/.test(quote)) return 'it quotes no evidence';
  const content = read(file);
  if (content === null) return `its evidence, ${file}, is not a file of the code`;
  return findQuote(content, quote) ? null : `its quote is not in ${file}, or is too short to find`;
}

/** Judged on the result, so that a stray heading or an unclosed fence is caught like a plain deletion. */
function whyNotLiving(before: Living[], after: Living[]): string | null {
  const touched = before.find(({ text }, index) => after[index]?.text !== text) ?? after[before.length];
  return touched ? `it would change the living section "${touched.title}"` : null;
}

function titleOf(text: string): string | null {
  const [first] = readDocument(text).sections;
  return first?.depth === 1 ? first.title : null;
}

function withLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
