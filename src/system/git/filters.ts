import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { entryAt } from '../../base/files.js';
import { type Env, findProgram } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import { singleQuoted } from '../../base/text/plain.js';
import { fields, type GitPlace, git, gitOrNull, objectId } from './git.js';
import { withHooksOff, withSettings } from './hooks.js';
import type { Repository } from './repository.js';

// A filter is a command that git runs in the worktree, outside any sandbox, on the word of a .gitattributes file.
// These run only their own program. Any other might run a script of the repository, as an agent left it.
const TRUSTED = /^(lfs|git-crypt(-.+)?)$/;

const recent = remembering<string[]>(5000);

/** Settings that turn every untrusted filter off. Every step asks, and no agent can change the answer. */
export function filtersOff({ signal: _, ...repository }: Repository): Promise<string[]> {
  const key = [repository.gitDir, entryAt(join(repository.commonDir, 'config'))?.mtimeMs, repository.env];
  return recent(key, () => listFiltersOff(repository));
}

/** The same, and configured hooks too, for a program that runs `git status` by itself. */
export async function withFiltersOff(env: Env, repository: Repository): Promise<Env> {
  const settings = (await filtersOff(repository)).map(singleQuoted);
  // Only the event of `git status`: an agent's commands inherit this, and a project's tests may need hooks of their own.
  return withHooksOff(withSettings(env, settings), repository, ['post-index-change']);
}

async function listFiltersOff(place: GitPlace): Promise<string[]> {
  const keys = fields((await gitOrNull(place, ['config', '-z', '--name-only', '--get-regexp', '^filter\\.'])) ?? '');
  const names = new Set(keys.map((key) => key.slice('filter.'.length, key.lastIndexOf('.'))));
  return [...names]
    .filter((name) => !TRUSTED.test(name))
    .flatMap((name) => ['clean=', 'smudge=', 'process=', 'required=false'].map((off) => `filter.${name}.${off}`));
}

/** Refuses a commit that needs a missing git-lfs, and returns the filters that it asks for in vain. */
export async function checkFilters(place: GitPlace, commit: string): Promise<string[]> {
  const search = ['grep', '-h', '-F', 'filter=', objectId(commit), '--', ':(glob)**/.gitattributes'];
  const lines = ((await gitOrNull(place, search)) ?? '').split('\n').filter((line) => !line.trim().startsWith('#'));
  const names = [...new Set(lines.flatMap((line) => /\sfilter=(\S+)/.exec(line)?.[1] ?? []))];
  if (names.includes('lfs') && !findProgram('git-lfs', place.env)) {
    throw new Refusal('no_git_lfs', 'This repository uses Git LFS, and git-lfs is not on PATH. Install git-lfs.');
  }
  return names.filter((name) => !TRUSTED.test(name));
}

/** Those of the paths that must pass a filter which Improve does not run, each with its name. */
export async function needingAFilter(
  repository: Repository,
  checkout: GitPlace,
  paths: string[],
): Promise<{ path: string; filter: string }[]> {
  const settings = await gitOrNull(repository, ['config', '-z', '--bool', '--get-regexp', '^filter\\..*\\.required$']);
  const required = fields(settings ?? '')
    .flatMap((setting) => /^filter\.(.*)\.required\ntrue$/s.exec(setting)?.[1] ?? [])
    .filter((name) => !TRUSTED.test(name));
  if (!required.length || !paths.length) return [];

  const found = new Map<string, string>();
  // The change may itself add or drop the attribute.
  for (const place of [repository, checkout]) {
    const answers = fields(await git(place, ['check-attr', '-z', '--stdin', 'filter'], { input: paths.join('\0') }));
    for (let at = 0; at < answers.length; at += 3) {
      if (required.includes(String(answers[at + 2]))) found.set(String(answers[at]), String(answers[at + 2]));
    }
  }
  return [...found].map(([path, filter]) => ({ path, filter }));
}
