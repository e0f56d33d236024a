// What git needs in a sandbox: the repository's objects and refs, and settings without credentials.

import { join, resolve } from 'node:path';
import { entryAt, readIfPresent, realPathIfAllowed } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import { fields, type GitPlace, gitOrNull } from '../../system/git/git.js';
import type { Repository } from '../../system/git/repository.js';
import { type SettingsFile, withoutCredentials, withoutUserInUrls } from './package-settings.js';
import { userFolders } from './user-folders.js';

/** The key of git-crypt is among them, since `git status` needs it. The checkout is decrypted anyway. */
const SHARED_PARTS = ['HEAD', 'objects', 'refs', 'packed-refs', 'reftable', 'shallow', 'info', 'lfs', 'git-crypt'];
const KEPT_SETTING =
  /^(?:core\.(?!askpass|sshcommand|fsmonitor|hookspath|gitproxy)\w+|(?:extensions|init|safe|index|feature|protocol|status|merge|rebase|pull|push|branch|diff)\..+|user\.(?:name|email)|filter\.(?:lfs|git-crypt[^.]*)\.\w+|lfs\.repositoryformatversion|remote\..+\.(?:url|fetch|promisor|partialclonefilter)|submodule\.(?:.+\.)?(?:url|active)|http\.sslca(?:info|path))$/;

type Setting = [name: string, value: string];

const settingsLists = remembering<Setting[]>(60_000);

/** `gitDir` is the checkout's own. */
export function gitPaths({ commonDir }: Repository, gitDir: string | undefined): string[] {
  return [
    ...SHARED_PARTS.map((name) => join(commonDir, name)),
    ...(gitDir ? [gitDir] : []),
    ...alternatesOf(join(commonDir, 'objects')),
  ];
}

/** Git's files of settings, and the files that those name. */
export async function gitSettings(
  repository: Repository,
  gitDir: string | undefined,
  env: Env,
): Promise<{ files: SettingsFile[]; named: string[] }> {
  const { home, config } = userFolders(env);
  const places = [
    join(repository.commonDir, 'config'),
    ...(gitDir ? [join(gitDir, 'config.worktree')] : []),
    ...(env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : [join(home, '.gitconfig'), join(config, 'git/config')]),
    env.GIT_CONFIG_SYSTEM || '/etc/gitconfig',
  ].filter((path) => entryAt(realPathIfAllowed(path) ?? '')?.isFile());
  const named = ['ignore', 'attributes'].map((name) => join(config, 'git', name));
  const files = places.map(async (path): Promise<SettingsFile> => {
    const all = await settingsIn(repository, path);
    const kept = all.filter(([name]) => KEPT_SETTING.test(name));
    const paths = kept.filter(([name]) => /(excludesfile|attributesfile|sslcainfo|sslcapath)$/.test(name));
    named.push(...paths.map(([, value]) => resolve(home, value.replace(/^~\//, ''))));
    const clean = kept.map(([name, value]): Setting => [name, withoutUserInUrls(value)]);
    return { path, text: asText(all), clean: asText(clean) };
  });
  return { files: await Promise.all(files), named };
}

/** Whether a sandbox that cannot put a copy in its place may read a file of git's settings as it is. */
export function holdsNoCredential(path: string): boolean {
  const text = String(readIfPresent(path));
  return withoutCredentials(path, text) === text && !/extraheader|^\s*\[include/im.test(text);
}

/** Settings that come in variables, as in CI, and that a sandbox must not have: those variables' numbers. */
export function unwantedGitVariables(env: Env): string[] {
  return Object.entries(env).flatMap(([name, key = '']) => {
    const number = /^GIT_CONFIG_KEY_(\d+)$/.exec(name)?.[1];
    return number && !KEPT_SETTING.test(key.toLowerCase()) ? [number] : [];
  });
}

function settingsIn({ signal: _, ...place }: GitPlace, file: string): Promise<Setting[]> {
  return settingsLists([place.gitDir, file, entryAt(realPathIfAllowed(file) ?? file)?.ctimeMs], async () => {
    const listed = await gitOrNull(place, ['config', '-z', '--file', file, '--includes', '--list']);
    return fields(listed ?? '').map((entry) => {
      const [name = '', value = 'true'] = entry.split(/\n(.*)/s);
      return [name, value];
    });
  });
}

function asText(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = settings.map(([name, value]) => {
    const [, section, subsection, key] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(name) ?? [];
    return `[${section}${subsection ? ` ${quoted(subsection)}` : ''}]\n\t${key} = ${quoted(value)}\n`;
  });
  return lines.join('');
}

function alternatesOf(objects: string): string[] {
  const found = new Set([objects]);
  for (const folder of found) {
    const lines = String(readIfPresent(join(folder, 'info/alternates')) ?? '').split('\n');
    for (const line of lines.filter((one) => one && !one.startsWith('#'))) found.add(resolve(folder, line));
  }
  return [...found];
}
