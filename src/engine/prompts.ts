import { createReadStream, readFileSync } from 'node:fs';
import { sha256 } from '../base/ids.js';
import { packagePath } from '../base/package.js';
import { fitPatch } from '../base/text/patch.js';
import { listOf } from '../base/text/plain.js';
import { looksGenerated } from '../plan/generated-files.js';
import type { Plan, PlanDocument } from '../plan/types.js';

const MAX_INLINE_DIFF_BYTES = 150_000;
const MAX_NAMED_FILES = 200;

/**
 * Fills `{{name}}` and `{{> shared-part}}` in `prompts/NAME.md`. What stands between `{{#name}}` and `{{/name}}` is left
 * out if that value is empty. Values are filled in last and in one pass, so none is ever read as a template.
 */
export function renderPrompt(name: string, values: Record<string, string>): string {
  const given = (key: string): string => {
    const value = values[key];
    if (value === undefined) throw new Error(`prompts/${name}.md needs a value for "${key}".`);
    return value;
  };
  return readFileSync(packagePath(`prompts/${name}.md`), 'utf8')
    .replace(/\{\{#(\w+)\}\}\n(.*?)\{\{\/\1\}\}\n/gs, (_, key: string, section: string) => (given(key) ? section : ''))
    .replace(/\n{3,}/g, '\n\n')
    .replace(/\{\{(> )?([\w/-]+)\}\}/g, (_, isPart: string | undefined, key: string) =>
      isPart ? renderPrompt(key, values) : given(key),
    )
    .trim();
}

/** Wraps quoted material in a tag that it cannot close, since the tag carries the material's own hash. */
export function quote(label: string, text: string): string {
  const tag = `${label}-${sha256(text).slice(0, 12)}`;
  return `<${tag}>\n${text}\n</${tag}>`;
}

/** Empty if there are no items, so that a prompt leaves their section out. */
export function quoteList(label: string, items: string[]): string {
  return items.length ? quote(label, bullets(items)) : '';
}

/** A plan with its documents, and what an agent must know in order to read it rightly. */
export function quotePlan({ text, plan, documents = [], tickedList }: PlanToQuote): string {
  const { folder, partOf, tasks } = plan;
  return [
    folder && renderPrompt('parts/package', { folder: JSON.stringify(folder) }),
    tasks && renderPrompt('parts/other-tool', { list: tickedList ? JSON.stringify(tickedList) : '' }),
    quote('plan', text),
    ...documents.map((one) => `Its document ${JSON.stringify(one.path)}:\n\n${quote('document', one.text)}`),
    partOf &&
      renderPrompt('parts/one-part', {
        position: `${partOf.number} of ${partOf.count}`,
        part: quote('part', partOf.text),
      }),
  ]
    .filter(Boolean)
    .join('\n\n');
}

interface PlanToQuote {
  text: string;
  plan: Plan;
  documents?: PlanDocument[];
  tickedList?: string;
}

export function bullets(items: string[], whenEmpty = 'None.'): string {
  return items.length ? items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n') : whenEmpty;
}

/** As much of the patch in that file as fits a prompt, and where to read the rest. */
export async function quoteDiff(file: string): Promise<{ text: string; leftOut: string[] }> {
  const { kept, leftOut } = await fitPatch(createReadStream(file), MAX_INLINE_DIFF_BYTES, looksGenerated);
  const files = listOf(
    leftOut.map((path) => JSON.stringify(path)),
    MAX_NAMED_FILES,
  );
  const rest = leftOut.length
    ? renderPrompt('parts/large-diff', { files: quote('files', files), file: JSON.stringify(file) })
    : '';
  return { text: [kept.length > 0 && quote('diff', kept.toString()), rest].filter(Boolean).join('\n\n'), leftOut };
}
