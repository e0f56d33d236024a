import type { Env } from '../base/programs.js';
import type { WorkRequest } from '../model/options.js';
import type { ToolPaths } from '../system/agents/launch.js';
import type { Repository, RepositoryPaths } from '../system/git/repository.js';
import type { Home } from '../system/store/home.js';
import { RunRecord } from '../system/store/records.js';
import type { Settings } from '../system/store/settings.js';

/** What a run is given when it starts. Commands and grants come from here, never from an activity's arguments. */
export interface Spec extends ToolPaths {
  repository: RepositoryPaths;
  /** The commit that the run starts from. */
  base: string;
  /** The commit that is trusted as the user's own. Runs from before the sandbox was closed have none. */
  ownCommit?: string;
  /** Trees whose setup the owner has read, and has said to run as their own. */
  trustedTrees?: string[];
  /** Its `setup` is the user's own, as that of the settings is. */
  request: WorkRequest;
  settings: Settings;
  launcher: string[];
  /** The folder of its checkouts and caches, if that is not in the home. */
  checkouts?: string;
  /** Where its worktree's HEAD is until it has a checkpoint, if the branch must stay where it is till then. */
  detachedAt?: string;
  /** Files whose edits in the worktree are not part of a candidate. */
  leftOut?: string[];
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
