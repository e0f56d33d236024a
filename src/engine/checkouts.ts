import type { Launch, Tool } from '../system/agents/launch.js';
import { ensureWorktree, type Worktree, type WorktreeSpec } from '../system/git/worktree.js';
import { withLock } from '../system/process/lock.js';
import type { StepContext } from './context.js';

/** Checkouts that no executor can write, and that go when the run ends. */
export const SIDE_CHECKOUTS = ['clean', 'proof', 'base', 'symphony'] as const;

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

/** A launcher such as `nix develop` runs the repository's files outside the sandbox, so it gets the base commit's. */
export async function launchOf(context: StepContext, { name, locate }: Tool): Promise<Launch> {
  const { [name]: program = locate(context.env), launcher } = context.spec;
  const onlySetsVariables = launcher[0] === 'env' && launcher.slice(1).every((word) => /^\w+=/.test(word));
  const cwd = onlySetsVariables ? context.record.path() : (await sideCheckout(context, 'base', { include: true })).root;
  return { program, launcher, cwd, env: context.env };
}
