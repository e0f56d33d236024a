import { posix } from 'node:path';
import { z } from 'zod';
import { redact } from '../../base/secrets.js';
import { oneLine, plain } from '../../base/text/plain.js';
import { fileAt } from '../../system/git/repository.js';
import type { PlanningContext } from './spec.js';

const SHORTEST_QUOTE = 4;
const LONGEST_QUOTE = 6000;

export const citation = z.object({ file: z.string(), line: z.int(), quote: z.string() });
export type Citation = z.infer<typeof citation>;

/** Opens each citation at the run's commit. What comes back has the file's own text and its true line. */
export async function verifyCitations<C extends Citation>(
  context: PlanningContext,
  citations: C[],
  secrets: string[],
): Promise<{ verified: C[]; faults: string[] }> {
  const verified: C[] = [];
  const faults: string[] = [];
  for (const cited of citations) {
    const file = repositoryPath(cited.file);
    const text = file === null ? null : await fileAt(context.repository, context.spec.base, file);
    // Quotes have lost their secrets by now, so the file must lose them too, and keep its line numbers.
    const lines = text?.split(/\r?\n/).map((line) => plain(redact(line, secrets)));
    const found = lines && locate(lines.join('\n'), redact(cited.quote, secrets), cited.line);
    if (file && found) verified.push({ ...cited, file, ...found });
    else if (text === null) faults.push(`${oneLine(cited.file)} is not a file of this commit.`);
    else faults.push(`The text quoted from ${oneLine(cited.file)}:${cited.line} is not in that file.`);
  }
  return { verified, faults };
}

/** The occurrence nearest to the line, however it is indented or wrapped. Nothing beyond the quote is returned. */
export function locate(text: string, quote: string, near: number): { line: number; quote: string } | null {
  if (squeeze(quote).length < SHORTEST_QUOTE || quote.length > LONGEST_QUOTE) return null;
  const words = squeeze(quote).split(' ');
  const pattern = new RegExp(words.map((word) => word.replace(/[^\w]/g, '\\$&')).join('\\s+'), 'g');
  let best: { line: number; index: number; match: string } | null = null;
  let [line, counted] = [1, 0];
  for (const { 0: match, index } of text.matchAll(pattern)) {
    for (; counted < index; counted++) if (text[counted] === '\n') line++;
    if (!best || Math.abs(line - near) < Math.abs(best.line - near)) best = { line, index, match };
  }
  if (!best) return null;
  const before = text.slice(text.lastIndexOf('\n', best.index) + 1, best.index);
  return { line: best.line, quote: (/^[ \t]*$/.test(before) ? before : '') + best.match };
}

export function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** A path as git spells it, or null if it leaves the repository or enters `.git`. */
export function repositoryPath(path: string): string | null {
  const normal = posix.normalize(path.trim());
  return /^(\/|\.\/?$)|(^|\/)(\.\.|\.git)(\/|$)|\p{Cc}/iu.test(normal) ? null : normal;
}

export function placeOf({ file, line }: Citation): string {
  return `${file}:${line}`;
}
