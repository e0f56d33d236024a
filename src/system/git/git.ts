import type { Env } from '../../base/programs.js';
import { tail } from '../../base/text/plain.js';
import { type Output, runForOutput } from '../process/output.js';

/** Where a git command runs. Both folders are pinned, so a missing or redirected `.git` file misleads nothing. */
export interface GitPlace {
  root: string;
  gitDir: string;
  env: Env;
  /** Settings for every command here, as "name=value". */
  config?: string[];
  /** Ends the command that is running, as when the run is cancelled. */
  signal?: AbortSignal;
}

export interface GitOptions {
  input?: string;
  env?: Env;
  timeoutMs?: number;
}

export class GitError extends Error {
  override readonly name = 'GitError';
}

/** Hooks and file monitors are programs, and in a worktree they could be an agent's. */
const SAFE_CONFIG = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.quotePath=false',
  'submodule.recurse=false',
  'gc.auto=0',
];

/** Runs git and returns its stdout without the final newline. */
export async function git(place: GitPlace, args: string[], options: GitOptions = {}): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(place, args, options);
  if (exitCode !== 0) throw new GitError(`git ${args[0]} failed: ${tail(stderr.trim(), 1000)}`);
  return stdout;
}

/** For questions that git answers with its exit code. */
export async function gitOrNull(place: GitPlace, args: string[], options: GitOptions = {}): Promise<string | null> {
  const { exitCode, stdout } = await tryGit(place, args, options);
  return exitCode === 0 ? stdout : null;
}

export function tryGit(place: GitPlace, args: string[], { env, ...options }: GitOptions = {}): Promise<Output> {
  const config = [...SAFE_CONFIG, ...(place.config ?? [])].flatMap((setting) => ['-c', setting]);
  return runForOutput('git', [...config, `--git-dir=${place.gitDir}`, `--work-tree=${place.root}`, ...args], {
    ...options,
    cwd: place.root,
    signal: place.signal,
    env: { ...place.env, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...env },
  });
}

/** The fields of `-z` output. */
export function fields(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

/** Ids can come from Temporal, so they are checked before they become arguments. */
export function objectId(id: string): string {
  if (!/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id)) throw new GitError(`${JSON.stringify(id)} is not a full git id.`);
  return id;
}
