// The user's plan file: read once at the start, and replaced once at the end.
import { chmodSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { entryAt, readIfPresent, readSlice, writeAtomically } from '../../base/files.js';
import { sha256 } from '../../base/ids.js';
import { secretValues } from '../../base/known-secrets.js';
import { safeText, withoutSecrets } from '../../base/safe-text.js';
import { findSecrets } from '../../base/secrets.js';
import { decodeText } from '../../base/text/decode.js';
import { encodeLike } from '../../base/text/stored-text.js';
import type { StepContext } from '../../engine/context.js';
import type { PinnedSpec } from '../../engine/pinned-tree.js';
import type { Project } from '../../engine/project.js';
import { newStatus } from '../../model/status/common.js';
import type { Kind } from '../../model/status/words.js';
import { MAX_PLAN_BYTES, readPlan } from '../../plan/read.js';
import type { Plan } from '../../plan/types.js';
import type { RunRecord } from '../../system/store/records.js';
import type { RefineOptions } from './options.js';

export interface Source {
  /** A real path, so that a link to the plan stays a link. */
  file: string;
  text: string;
  /** The file as it was, in base64. */
  bytes: string;
}

export interface SourceSpec extends PinnedSpec {
  source: Source;
}

export function readSource(file: string): { source: Source; plan: Plan } {
  const bytes = readSlice(file, 0, MAX_PLAN_BYTES + 1);
  const { plan, text } = readPlan(bytes, file);
  const unusable = plan.problems.find(({ severity }) => severity === 'error');
  if (unusable) throw new Refusal('bad_plan', unusable.message);
  return { source: { file, text, bytes: bytes.toString('base64') }, plan };
}

/** What the status of either kind of refinement starts with. */
export function startingStatus<K extends Kind>(
  { home, repository }: Project,
  known: { kind: K; id: string; warnings?: string[] },
  { source, plan }: ReturnType<typeof readSource>,
  options: RefineOptions,
) {
  const secrets = findSecrets(source.text)
    .slice(0, 10)
    .map(({ type, line }) => `Line ${line} of the plan seems to hold a secret (${type}). Remove it and rotate it.`);
  return {
    ...newStatus({
      ...known,
      title: safeText(repository, `Refine: ${plan.title}`, 200),
      repository: repository.root,
      host: home.host(),
      budget: options.budget ?? null,
      warnings: [...(known.warnings ?? []), ...secrets],
    }),
    fingerprint: sha256(JSON.stringify([source, { ...options, again: null }])),
    file: source.file,
    savedAt: null,
  };
}

/** Redacts secrets and control characters from what a model wrote. Lines that were the owner's already stay. */
export function cleanNewLines(context: StepContext<SourceSpec>, text: string): string {
  const own = new Set(context.spec.source.text.split('\n').filter((line) => line.trim()));
  const stretches: { isOwn: boolean; lines: string[] }[] = [];
  for (const line of text.split('\n')) {
    const last = stretches.at(-1);
    if (last?.isOwn === own.has(line)) last.lines.push(line);
    else stretches.push({ isOwn: own.has(line), lines: [line] });
  }
  const secrets = secretValues(context, text);
  return stretches
    .map(({ isOwn, lines }) => (isOwn ? lines.join('\n') : withoutSecrets(lines.join('\n'), secrets)))
    .join('\n');
}

/** Keeps the new text in the record, beside the old, and returns where. */
export function keepRefined(
  { record, spec }: StepContext<SourceSpec>,
  text: string,
  pins?: Map<number, number>,
): string {
  const original = Buffer.from(spec.source.bytes, 'base64');
  writeAtomically(record.path('original.md'), original);
  writeAtomically(refinedPath(record), encodeLike(original, text, pins));
  return refinedPath(record);
}

export function refinedText(record: RunRecord): string | null {
  const bytes = readIfPresent(refinedPath(record));
  return bytes && decodeText(bytes, basename(refinedPath(record)));
}

/** Puts the kept text in the plan's place, unless its owner has changed it. Returns where the new text is. */
export function installRefined({ record, spec: { source } }: StepContext<SourceSpec>): string | null {
  const refined = readIfPresent(refinedPath(record));
  if (!refined) return null;
  const replaced = replaceUnlessChanged(source.file, Buffer.from(source.bytes, 'base64'), refined, record.name);
  return replaced ? source.file : refinedPath(record);
}

/** Atomic, and safe to repeat. The comparison comes after the slow write, so that an edit has no time to slip in. */
export function replaceUnlessChanged(file: string, expected: Buffer, content: Buffer, writer: string): boolean {
  const entry = entryAt(file);
  if (!entry?.isFile()) return false;
  const draft = `${file}.${writer}.tmp`;
  try {
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { flag: 'wx', mode: 0o600, flush: true });
    chmodSync(draft, entry.mode & 0o777);
    const current = readIfPresent(file);
    if (!current?.equals(expected)) return current?.equals(content) ?? false;
    renameSync(draft, file);
    return true;
  } finally {
    rmSync(draft, { force: true });
  }
}

function refinedPath(record: RunRecord): string {
  return record.path('refined.md');
}
