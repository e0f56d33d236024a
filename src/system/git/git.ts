import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../base/errors.js';
import type { Env } from '../../base/programs.js';
import { tail } from '../../base/text/plain.js';
import { type Output, type OutputOptions, runForOutput } from '../process/output.js';
import { withHooksOff } from './hooks.js';
import { whyTooOld } from './version.js';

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

export type GitOptions = Partial<Pick<OutputOptions, 'input' | 'encoding' | 'env' | 'timeoutMs'>>;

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
  if (exitCode !== 0) throw await gitFailure(place, args, stderr);
  return stdout;
}

/** For questions that git answers with its exit code. */
export async function gitOrNull(place: GitPlace, args: string[], options: GitOptions = {}): Promise<string | null> {
  const { exitCode, stdout } = await tryGit(place, args, options);
  return exitCode === 0 ? stdout : null;
}

export function tryGit(place: GitPlace, args: string[], { env, ...options }: GitOptions = {}): Promise<Output> {
  return optionsAt(place, env).then(
    (here) => runForOutput('git', argumentsAt(place, args), { ...options, ...here }),
    // If git cannot list its hooks, the command fails for the same cause.
    (error) => ({ exitCode: null, stdout: '', stderr: messageOf(error) }),
  );
}

/** For output of any size. Git is ended if the reader stops early. */
export async function* gitStream(place: GitPlace, args: string[], input = ''): AsyncGenerator<Buffer> {
  const options = await optionsAt(place).catch(async (error) => {
    throw await gitFailure(place, args, messageOf(error));
  });
  const child = spawn('git', argumentsAt(place, args), options);
  child.stdin.on('error', () => {}).end(input);
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]).catch(
    (error) => [[null], String(error)] as const,
  );
  try {
    yield* child.stdout;
    const [[exitCode], stderr] = await ended;
    if (exitCode !== 0) throw await gitFailure(place, args, stderr);
  } finally {
    child.kill();
  }
}

export async function gitFailure(place: GitPlace, args: string[], stderr: string): Promise<GitError> {
  if (!existsSync(place.gitDir)) return repositoryAway(place.gitDir);
  const advice = /^usage: |unknown (option|switch|rev)/m.test(stderr) && (await whyTooOld(place.env));
  return new GitError(advice || `git ${args[0]} failed: ${tail(stderr.trim(), 1000)}`);
}

export function repositoryAway(gitDir: string): GitError {
  return new GitError(
    `The repository is not there: ${gitDir} is gone. Bring it back or, if you have moved it, go on from its new folder.`,
  );
}

function argumentsAt(place: GitPlace, args: string[]): string[] {
  const config = [...SAFE_CONFIG, ...(place.config ?? [])].flatMap((setting) => ['-c', setting]);
  return [...config, `--git-dir=${place.gitDir}`, `--work-tree=${place.root}`, ...args];
}

async function optionsAt(place: GitPlace, more?: Env): Promise<Pick<OutputOptions, 'cwd' | 'env' | 'signal'>> {
  const env = { ...place.env, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...more };
  return { cwd: place.root, signal: place.signal, env: await withHooksOff(env, place) };
}

/** For file names that go back to git or to the disk. They need not be UTF-8. */
export const RAW: GitOptions = { encoding: 'latin1' };

/** A raw name as text. */
export function shown(name: string): string {
  return Buffer.from(name, 'latin1').toString();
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
