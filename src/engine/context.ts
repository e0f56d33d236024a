import type { Env } from '../base/programs.js';
import type { Codex } from '../system/agents/codex/installation.js';
import type { Repository, RepositoryPaths } from '../system/git/repository.js';
import { ensureWorktree, type Worktree, type WorktreeSpec } from '../system/git/worktree.js';
import { withLock } from '../system/process/lock.js';
import type { Home } from '../system/store/home.js';
import { RunRecord } from '../system/store/records.js';
import type { Settings } from '../system/store/settings.js';

export const GRANTS = ['.agents', '.codex'] as const;
export type Grant = (typeof GRANTS)[number];

/** What is fixed when a run starts. Commands and grants come from here, never from an activity's arguments. */
export interface Spec {
  repository: RepositoryPaths;
  /** The commit that the run starts from. */
  base: string;
  settings: Settings;
  /** The Codex program, as the caller's PATH found it. */
  codex: string;
  launcher: string[];
}

/** How a step hears that its attempt is over, and says what it is doing. */
export interface Attempt {
  signal?: AbortSignal;
  report?: (progress: string) => void;
}

/** Everything that a step of a run works with. */
export interface StepContext<S extends Spec = Spec> extends Attempt {
  home: Home;
  record: RunRecord;
  spec: S;
  env: Env;
  repository: Repository;
}

export function loadContext<S extends Spec = Spec>(
  home: Home,
  id: string,
  attempt: Attempt = {},
  fallbackEnv: Env = process.env,
): StepContext<S> {
  const record = new RunRecord(home, id);
  const spec = record.spec<S>();
  const env = record.environment() ?? fallbackEnv;
  return { ...attempt, home, record, spec, env, repository: { ...spec.repository, env, signal: attempt.signal } };
}

/** Checkouts that no executor can write, and that go when the run ends. */
export const SIDE_CHECKOUTS = ['clean', 'base', 'symphony'] as const;
type SideCheckout = (typeof SIDE_CHECKOUTS)[number];

export function sidePath({ home, record, repository }: StepContext, side: SideCheckout): string {
  return home.worktree(repository.root, `${record.name}.${side}`);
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
export async function codexOf(context: StepContext): Promise<Codex> {
  const { codex: program, launcher } = context.spec;
  const onlySetsVariables = launcher[0] === 'env' && launcher.slice(1).every((word) => /^\w+=/.test(word));
  const cwd = onlySetsVariables ? context.record.path() : (await sideCheckout(context, 'base', { include: true })).root;
  return { program, launcher, cwd, env: context.env };
}
