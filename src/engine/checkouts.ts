import { join } from 'node:path';
import { realPathOrNull } from '../base/files.js';
import { type Launch, onlySetsVariables, type Tool } from '../system/agents/launch.js';
import { copyIncludedFiles } from '../system/git/included.js';
import { ensureWorktree, saveNotes, type Worktree, type WorktreeSpec, wipe } from '../system/git/worktree.js';
import { withLock } from '../system/process/lock.js';
import type { StepContext } from './context.js';
import { ownCommitOf } from './own-commit.js';
import { standInVariables } from './service-variables.js';

/** Passes in these run beside the gates, so each has a cache and services of its own. */
export const SIDE_BY_SIDE = ['proof', 'old-tests', 'script'] as const;

/** Checkouts that no executor can write, and that go when the run ends. */
export const SIDE_CHECKOUTS = ['clean', ...SIDE_BY_SIDE, 'base', 'own', 'install', 'symphony'] as const;

export type SideCheckout = (typeof SIDE_CHECKOUTS)[number];

export function sidePath({ record, repository }: StepContext, side: SideCheckout): string {
  return record.checkout(repository.root, `${record.name}.${side}`);
}

export function sideCheckout(
  context: StepContext,
  side: SideCheckout,
  spec: Partial<WorktreeSpec> = {},
): Promise<Worktree> {
  const wanted = { path: sidePath(context, side), commit: context.spec.base, ...spec };
  return withLock(context.record.path(`${side}.lock`), () => ensureWorktree(context.home, context.repository, wanted));
}

/** Where a launcher or a service runs outside the sandbox. Nothing sandboxed ever writes there. */
export async function ownCheckout(context: StepContext): Promise<Worktree> {
  return sideCheckout(context, 'own', { commit: await ownCommitOf(context), include: true });
}

/** Leaves nothing in a checkout but that tree and the included files. */
export async function renew({ repository }: StepContext, checkout: Worktree, tree: string): Promise<void> {
  await wipe(checkout, tree);
  for (const { path, gitDir, commit } of checkout.notes.submodules) {
    const root = join(checkout.root, path);
    if (realPathOrNull(root) === root) await wipe({ ...checkout, root, gitDir }, commit);
  }
  saveNotes(checkout, { neverCaptured: await copyIncludedFiles(repository, checkout.root), leftovers: {} });
}

/** A launcher such as `nix develop` runs the repository's files outside the sandbox, so it gets the user's own. */
export async function launchOf(context: StepContext, { name, locate }: Tool): Promise<Launch> {
  const { [name]: program = locate(context.env), launcher, settings } = context.spec;
  const cwd = onlySetsVariables(launcher) ? context.record.path() : (await ownCheckout(context)).root;
  return { program, launcher, cwd, env: { ...context.env, ...standInVariables(settings) } };
}
