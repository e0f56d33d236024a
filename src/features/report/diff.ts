// A run's change as `diff` shows it. A token in a known format stays, since the owner may have to rule on it.

import { textWithout, withoutValues } from '../../base/fingerprints.js';
import { secretPrints } from '../../base/known-secrets.js';
import type { StepContext } from '../../engine/context.js';
import { addedSecrets } from '../../system/git/added-secrets.js';
import { changesBetween, type FileChange, keptPatch, patchBetween } from '../../system/git/diff.js';

export interface RunChange {
  context: StepContext;
  base: string;
  tree: string;
}

export async function shownPatch({ context, base, tree }: RunChange): Promise<{ patch: string; truncated: boolean }> {
  const { bytes, cut } = await keptPatch(context.repository, base, tree);
  const patch = textWithout(secretPrints(context))(bytes.toString());
  return { patch: patch.replace(/\n$/, ''), truncated: cut };
}

/** With `applicable`, only the secrets that the change adds are left out, so that a sound patch still applies. */
export async function shownPatchStream(
  { context, base, tree }: RunChange,
  applicable: boolean,
): Promise<AsyncIterable<Buffer>> {
  const { repository } = context;
  const all = secretPrints(context);
  const prints = applicable ? (await addedSecrets(repository, [base], tree, all)).map(({ print }) => print) : all;
  return withoutValues(patchBetween(repository, base, tree), [...new Set(prints)]);
}

export async function shownFiles({ context, base, tree }: RunChange): Promise<FileChange[]> {
  const redact = textWithout(secretPrints(context));
  const changes = await changesBetween(context.repository, base, tree);
  return changes.map((change) => ({ ...change, path: redact(change.path) }));
}
