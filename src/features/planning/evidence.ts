import { posix } from 'node:path';
import * as z from 'zod';
import { withoutSecrets } from '../../base/safe-text.js';
import { redact } from '../../base/secrets.js';
import { findQuote } from '../../base/text/find-quote.js';
import { oneLine } from '../../base/text/plain.js';
import { fileAt } from '../../system/git/repository.js';
import type { PlanningContext } from './spec.js';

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
    const lines = text?.split(/\r?\n/).map((line) => withoutSecrets(line, secrets));
    const found = lines && findQuote(lines.join('\n'), redact(cited.quote, secrets), cited.line);
    if (file && found) verified.push({ ...cited, file, ...found });
    else if (text === null) faults.push(`${oneLine(cited.file)} is not a file of this commit.`);
    else faults.push(`The text quoted from ${oneLine(cited.file)}:${cited.line} is not in that file.`);
  }
  return { verified, faults };
}

/** A path as git spells it, or null if it leaves the repository or enters `.git`. */
export function repositoryPath(path: string): string | null {
  const normal = posix.normalize(path.trim());
  return /^(\/|\.\/?$)|(^|\/)(\.\.|\.git)(\/|$)|\p{Cc}/iu.test(normal) ? null : normal;
}
