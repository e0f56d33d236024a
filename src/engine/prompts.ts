import { readFileSync, statSync } from 'node:fs';
import { readSlice } from '../base/files.js';
import { sha256 } from '../base/ids.js';
import { packagePath } from '../base/package.js';
import { remembering } from '../base/remember.js';
import { head } from '../base/text/plain.js';
import type { Plan } from '../plan/types.js';
import { agentFor } from '../system/agents/index.js';
import { fileAt } from '../system/git/repository.js';
import type { StepContext } from './context.js';
import { ownCommitOf } from './own-commit.js';

const MAX_INLINE_DIFF_BYTES = 150_000;
const MAX_GUIDANCE_CHARACTERS = 32_768;

const guidances = remembering<string | null>(60_000);

/** Fills `{{name}}` and `{{> shared-part}}` in `prompts/NAME.md`. One pass, so a value is never read as a template. */
export function renderPrompt(name: string, values: Record<string, string>): string {
  const template = readFileSync(packagePath(`prompts/${name}.md`), 'utf8');
  const filled = template.replace(/\{\{(> )?([\w/-]+)\}\}/g, (_, isPart: string | undefined, key: string) => {
    const value = isPart ? renderPrompt(key, values) : values[key];
    if (value === undefined) throw new Error(`prompts/${name}.md needs a value for "${key}".`);
    return value;
  });
  return filled.trim();
}

/** Wraps quoted material in a tag that it cannot close, since the tag carries the material's own hash. */
export function quote(label: string, text: string): string {
  const tag = `${label}-${sha256(text).slice(0, 12)}`;
  return `<${tag}>\n${text}\n</${tag}>`;
}

/** A plan, and where its paths begin if that is not the root. */
export function quotePlan({ text, plan: { folder } }: { text: string; plan: Plan }): string {
  return [folder && renderPrompt('parts/package', { folder: JSON.stringify(folder) }), quote('plan', text)]
    .filter(Boolean)
    .join('\n\n');
}

export function bullets(items: string[], whenEmpty = 'None.'): string {
  return items.length ? items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n') : whenEmpty;
}

/** The repository's instructions for agents, as the user's own commit has them and no executor has touched them. */
export async function guidance(context: StepContext): Promise<string> {
  const { repository, spec } = context;
  const commit = await ownCommitOf(context);
  const { lanes, critic } = spec.settings;
  const names = [...new Set([{}, critic, ...Object.values(lanes)].map((model) => agentFor(model).guidanceFile))];
  const texts = await Promise.all(
    names.map((name) =>
      guidances([repository.commonDir, commit, name], () => fileAt({ ...repository, signal: undefined }, commit, name)),
    ),
  );
  // One is often a link to the other.
  const quoted = [...new Set(texts)].flatMap((text) =>
    text ? quote('guidance', head(text, MAX_GUIDANCE_CHARACTERS)) : [],
  );
  return quoted.join('\n\n') || `The repository has no ${names.join(' or ')} at its root.`;
}

/** The patch in that file, or where to read it if it is too large for a prompt. */
export function quoteDiff(file: string): string {
  const { size } = statSync(file);
  if (size <= MAX_INLINE_DIFF_BYTES) return quote('diff', readSlice(file, 0, size).toString());
  return renderPrompt('parts/large-diff', { kib: String(Math.ceil(size / 1024)), file: JSON.stringify(file) });
}
