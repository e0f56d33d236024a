import * as z from 'zod';
import { findQuote, howeverTyped } from '../../../base/text/find-quote.js';
import { readDocument } from '../../../plan/markdown/document.js';
import { isOnlyRespaced } from '../spacing.js';
import { harmedSection } from './living.js';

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

/** Applies, in order, each edit that traces back to the code, keeps the title and takes nothing from a living section. */
export function applyEdits(plan: string, edits: Edit[], readEvidence: (file: string) => string | null): Edited {
  const result: Edited = { text: plan, applied: [], refused: [] };
  for (const [index, edit] of edits.entries()) {
    const versions = editedVersions(result.text, withLf(edit.find), withLf(edit.replace));
    const [next = result.text] = versions;
    if (versions.length === 1 && isOnlyRespaced(result.text, next)) continue;
    const why =
      (index >= MAX_EDITS ? `a pass makes at most ${MAX_EDITS} edits` : null) ??
      whyUngrounded(edit, readEvidence) ??
      (versions.length === 1
        ? null
        : `the text to replace is ${versions.length ? 'twice or more' : 'not'} in the plan`) ??
      whyHarmful(result.text, next);
    if (why) result.refused.push({ edit, why });
    else Object.assign(result, { text: next, applied: [...result.applied, edit] });
  }
  return result;
}

/** The text with the edit made at its first place, and at its second if there is one. An exact match comes first. */
function editedVersions(text: string, find: string, replace: string): string[] {
  if (!find.trim()) return [`${text.trimEnd()}\n\n${replace.trim()}\n`];
  const [before = '', ...rest] = text.split(find, 3);
  if (rest.length) return rest.map(() => before + replace + text.slice(before.length + find.length));
  // The match leaves out the white space around the words, so the replacement must too.
  const [start = '', end = ''] = [/^\s*/, /\s*$/].map((edge) => edge.exec(find)?.[0]);
  const words = replace.slice(
    replace.startsWith(start) ? start.length : 0,
    replace.endsWith(end) ? replace.length - end.length : undefined,
  );
  const [first, second] = text.matchAll(howeverTyped(find));
  return [first, second].flatMap((match) =>
    match ? text.slice(0, match.index) + words + text.slice(match.index + match[0].length) : [],
  );
}

function whyUngrounded({ evidence: { file, quote } }: Edit, read: (file: string) => string | null): string | null {
  if (!/\w/.test(quote)) return 'it quotes no evidence';
  const content = read(file);
  if (content === null) return `its evidence, ${file}, is not a file of the code`;
  return findQuote(content, quote) ? null : `its quote is not in ${file}, or is too short to find`;
}

/** Judged on the result, so that a stray heading or an unclosed fence is caught like a plain deletion. */
function whyHarmful(before: string, after: string): string | null {
  const living = harmedSection(before, after);
  if (living) return `it would change the living section "${living}", which may only be added to`;
  if (endsInsideAFence(after) && !endsInsideAFence(before)) return 'it would leave a code fence open';
  return titleOf(before) === null || titleOf(after) === titleOf(before) ? null : 'it would change the title';
}

function endsInsideAFence(text: string): boolean {
  const last = readDocument(text).blocks.at(-1);
  return last?.kind === 'code' && last.isUnclosed;
}

function titleOf(text: string): string | null {
  const [first] = readDocument(text).sections;
  return first?.depth === 1 ? first.title : null;
}

function withLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
