// A run's change as `diff` shows it. A token in a known format stays, since the owner may have to rule on it.

import { readIfPresent } from '../../base/files.js';
import { textWithout, withoutValues } from '../../base/fingerprints.js';
import { secretPrints } from '../../base/known-secrets.js';
import type { StepContext } from '../../engine/context.js';
import { addedSecrets } from '../../system/git/added-secrets.js';
import { changesBetween, type FileChange, keptPatch, patchBetween } from '../../system/git/diff.js';
import { existingObjects } from '../../system/git/repository.js';
import { lastRound, readEvidence, roundPath } from '../../work/run/evidence.js';

export interface RunChange {
  context: StepContext;
  base: string;
  tree: string;
  /** Set if git has pruned the tree or the base. */
  kept?: { patch: Buffer; files: FileChange[] };
}

/** If git no longer has it, it comes from the run's last round. */
export async function runChange(context: StepContext, base: string, tree: string): Promise<RunChange> {
  const { record, repository } = context;
  const found = await existingObjects(repository, [base, tree]);
  const round = found.has(base) && found.has(tree) ? undefined : lastRound(record);
  const patch = round && readIfPresent(roundPath(record, round, 'candidate.diff'));
  const kept = round && patch ? { patch, files: readEvidence(record, round, 'checks')?.changes ?? [] } : undefined;
  return { context, base, tree, kept };
}

export async function shownPatch({
  context,
  base,
  tree,
  kept,
}: RunChange): Promise<{ patch: string; truncated: boolean }> {
  const { bytes, cut } = kept ? { bytes: kept.patch, cut: false } : await keptPatch(context.repository, base, tree);
  const patch = textWithout(secretPrints(context))(bytes.toString());
  return { patch: patch.replace(/\n$/, ''), truncated: cut };
}

/** With `applicable`, only the secrets that the change adds are left out, so that a sound patch still applies. */
export async function shownPatchStream(
  { context, base, tree, kept }: RunChange,
  applicable: boolean,
): Promise<AsyncIterable<Buffer>> {
  const { repository } = context;
  const all = secretPrints(context);
  if (kept) return withoutValues([kept.patch], applicable ? [] : all);
  const prints = applicable ? (await addedSecrets(repository, [base], tree, all)).map(({ print }) => print) : all;
  return withoutValues(patchBetween(repository, base, tree), [...new Set(prints)]);
}

export async function shownFiles({ context, base, tree, kept }: RunChange): Promise<FileChange[]> {
  const redact = textWithout(secretPrints(context));
  const changes = kept?.files ?? (await changesBetween(context.repository, base, tree));
  return changes.map((change) => ({ ...change, path: redact(change.path) }));
}
