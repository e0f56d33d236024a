import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { portableEnvironment } from '../../base/environment.js';
import { Refusal } from '../../base/errors.js';
import { entryAt, realPathOrNull } from '../../base/files.js';
import { type Env, isExecutable } from '../../base/programs.js';
import { runForOutput } from '../process/output.js';
import { fields, type GitPlace, git, gitOrNull, objectId } from './git.js';
import { configuredHooks } from './hooks.js';
import { requireGit, whyTooOld } from './version.js';

/** Where a user's checkout is. Real paths, so that a symlinked route gives the same repository. */
export interface RepositoryPaths {
  root: string;
  gitDir: string;
  /** Differs from `gitDir` if the checkout is itself a linked worktree. */
  commonDir: string;
}

export interface Repository extends RepositoryPaths, GitPlace {}

export async function openRepository(path: string, callerEnv: Env): Promise<Repository> {
  const env = portableEnvironment(callerEnv);
  requireGit(env);
  const cwd = realPathOrNull(path);
  if (!cwd || !entryAt(cwd)?.isDirectory()) {
    throw new Refusal('not_a_repository', `${path} is not a folder. Name a git repository.`);
  }
  const ask = (question: string) => runForOutput('git', ['rev-parse', question], { cwd, env: { ...env, LC_ALL: 'C' } });
  // One question a call: a path may hold a newline.
  const [root, gitDir, commonDir] = await Promise.all([
    ask('--show-toplevel'),
    ask('--git-dir'),
    ask('--git-common-dir'),
  ]);
  if (gitDir.exitCode !== 0) {
    const cause = /not a git repository/.test(gitDir.stderr) ? '' : ` (${gitDir.stderr.split('\n')[0]})`;
    throw new Refusal('not_a_repository', `${path} is not a git repository${cause}. Run this in one, or name one.`);
  }
  if (root.exitCode !== 0) {
    throw new Refusal('not_a_repository', `${path} is a bare repository or a .git folder. Run this in a checkout.`);
  }
  const real = ({ stdout }: { stdout: string }): string => realpathSync(resolve(cwd, stdout));
  return { root: real(root), gitDir: real(gitDir), commonDir: real(commonDir), env };
}

/** For commands that also work outside a repository. */
export function findRepository(path: string, env: Env): Promise<Repository | null> {
  return openRepository(path, env).catch((error) => {
    if (error instanceof Refusal) return null;
    throw error;
  });
}

export function pathsOf({ root, gitDir, commonDir }: RepositoryPaths): RepositoryPaths {
  return { root, gitDir, commonDir };
}

export function findCommit(place: GitPlace, ref: string): Promise<string | null> {
  return gitOrNull(place, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
}

export async function requireCommit(repository: Repository, ref = 'HEAD'): Promise<string> {
  const commit = await findCommit(repository, ref);
  if (commit) return commit;
  const tooOld =
    (await gitOrNull(repository, ['rev-parse', '--verify', ref.replace(/^-+/, '')])) &&
    (await whyTooOld(repository.env));
  if (tooOld) throw new Refusal('no_git', tooOld);
  if (ref === 'HEAD') throw new Refusal('no_commit', `${repository.root} has no commit yet. Make a first commit.`);
  throw new Refusal('no_commit', `"${ref}" is not a commit in ${repository.root}. Check the name, or fetch it.`);
}

/** Those of these objects that git has not pruned. */
export async function existingObjects(place: GitPlace, ids: string[]): Promise<Set<string>> {
  const input = ids.map((id) => `${objectId(id)}\n`).join('');
  const answers = await git(place, ['cat-file', '--batch-check=%(objectname)'], { input });
  return new Set(answers.split('\n').filter((answer) => answer && !answer.includes(' ')));
}

export function treeOf(place: GitPlace, commit: string): Promise<string> {
  return git(place, ['rev-parse', `${objectId(commit)}^{tree}`]);
}

export async function isAncestor(place: GitPlace, ancestor: string, commit: string): Promise<boolean> {
  return (await gitOrNull(place, ['merge-base', '--is-ancestor', objectId(ancestor), objectId(commit)])) !== null;
}

/** Links are followed as long as they stay inside the tree. */
export async function fileAt(place: GitPlace, treeish: string, path: string): Promise<string | null> {
  const input = `${objectId(treeish)}:${path}\n`;
  const answer = await gitOrNull(place, ['cat-file', '--batch=%(objecttype)', '--follow-symlinks'], { input });
  return answer?.startsWith('blob\n') ? answer.slice('blob\n'.length).replace(/\n$/, '') : null;
}

export async function filesAt(place: GitPlace, treeish: string): Promise<string[]> {
  return fields(await git(place, ['ls-tree', '-r', '-z', '--name-only', objectId(treeish)]));
}

export async function filesHolding(place: GitPlace, commit: string, text: string): Promise<string[]> {
  const found = await gitOrNull(place, ['grep', '-lzF', '--no-textconv', '-e', text, objectId(commit)]);
  return fields(found ?? '').map((name) => name.slice(commit.length + 1));
}

/** Tracked files that differ from HEAD in the user's checkout. A run does not see those edits. */
export async function uncommittedPaths(repository: Repository): Promise<string[]> {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no', '--ignore-submodules=all'];
  return fields(await git(repository, args)).map((entry) => entry.slice(3));
}

/** Those of these hooks that git would run here. Improve runs none. */
export async function installedHooks(repository: Repository, names: string[]): Promise<string[]> {
  // The last value is the one by which Improve turns hooks off.
  const folder = fields(await git(repository, ['config', '-z', '--path', '--get-all', 'core.hooksPath'])).at(-2);
  const hooks = resolve(repository.root, folder ?? resolve(repository.commonDir, 'hooks'));
  const configured = (await configuredHooks(repository)).flatMap(({ events }) => events);
  return names.filter((name) => configured.includes(name) || isExecutable(resolve(hooks, name)));
}

/** Makes a repository with one commit of the folder's files, whatever the user's own git settings are. */
export async function createRepository(root: string, env: Env): Promise<void> {
  const place = { root, gitDir: resolve(root, '.git'), env: portableEnvironment(env) };
  requireGit(place.env);
  await git(place, ['init', '--quiet', '--initial-branch=main']);
  const settings = { 'user.name': 'Improve demo', 'user.email': 'demo@example.invalid', 'commit.gpgsign': 'false' };
  for (const setting of Object.entries(settings)) await git(place, ['config', ...setting]);
  await git(place, ['add', '--all']);
  await git(place, ['commit', '--quiet', '--message', 'Start']);
}
