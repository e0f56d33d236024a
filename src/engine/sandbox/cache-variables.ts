// What leads each toolchain to a private cache, in place of the user's own.

import { copyFileSync, existsSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { entryAt, listFolder, makeFolder, readIfPresent, realPathIfAllowed } from '../../base/files.js';
import { type Env, findProgram, nodeProgram } from '../../base/programs.js';
import type { RepositoryPaths } from '../../system/git/repository.js';
import { userFolders } from './user-folders.js';

/** Each variable's folder in a private cache. */
const FOLDERS = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  // On Linux node-gyp follows XDG_CACHE_HOME, and npm warns of this setting.
  ...(process.platform === 'darwin' && { npm_config_devdir: 'node-gyp' }),
  PNPM_HOME: 'pnpm',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  COREPACK_HOME: 'corepack',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  UV_PYTHON_INSTALL_DIR: 'uv-python',
  UV_PYTHON_BIN_DIR: 'uv-bin',
  UV_TOOL_DIR: 'uv-tools',
  POETRY_CACHE_DIR: 'poetry',
  GOCACHE: 'go-build',
  GOMODCACHE: 'go-mod',
  CARGO_HOME: 'cargo',
  GRADLE_USER_HOME: 'gradle',
  MAVEN_USER_HOME: 'maven',
  NUGET_PACKAGES: 'nuget',
  COMPOSER_CACHE_DIR: 'composer',
};

export function cacheVariables(env: Env, { root, commonDir }: RepositoryPaths, cache: string): Record<string, string> {
  // It is never shared, so no later pass reuses what is there.
  const scratch = join(cache, 'tmp');
  const user = userFolders(env).home;
  const maven = [
    `-Dmaven.repo.local=${join(cache, 'maven/repository')}`,
    `-Dmaven.repo.local.tail=${join(user, '.m2/repository')}`,
  ];
  return {
    ...Object.fromEntries(Object.entries(FOLDERS).map(([name, folder]) => [name, join(cache, folder)])),
    ...forProjectsOwnStores(root, cache),
    // Go keeps what it knows of checksums in the first.
    GOPATH: [join(cache, 'go'), env.GOPATH || join(user, 'go')].join(delimiter),
    // Maven's script splits this at spaces.
    MAVEN_OPTS: [env.MAVEN_OPTS, ...maven.filter((option) => !/\s/.test(option))].filter(Boolean).join(' '),
    npm_config_audit: 'false',
    // The cache and the checkout are two mounts, and uv warns of each link that fails between them.
    ...(process.platform === 'linux' && { UV_LINK_MODE: 'copy' }),
    ...withoutProxyWarning(env),
    // The user's may name one folder for all their projects, which a sandbox cannot write.
    ...(sharesCargoTarget(env) && { CARGO_TARGET_DIR: join(scratch, 'cargo-target') }),
    // These install git hooks, and git's folder is read-only.
    HUSKY: '0',
    LEFTHOOK: '0',
    SKIP_INSTALL_SIMPLE_GIT_HOOKS: '1',
    // These two would find the user's checkout or a remote cache, and replay an old success from there.
    TURBO_CACHE_DIR: join(scratch, 'turbo'),
    TURBO_CACHE: 'local:rw',
    NX_CACHE_DIRECTORY: join(scratch, 'nx'),
    NX_WORKSPACE_DATA_DIRECTORY: join(scratch, 'nx-data'),
    NX_SKIP_REMOTE_CACHE: 'true',
    NX_NO_CLOUD: 'true',
    NX_DAEMON: 'false',
    ...forGitLfs(env, commonDir, cache),
  };
}

/** A committed Yarn cache has to be used where it is. A `store-dir` for pnpm names a folder that a sandbox cannot write. */
function forProjectsOwnStores(root: string, cache: string): Record<string, string> {
  const store = join(cache, FOLDERS.PNPM_HOME, 'store');
  return {
    ...(!existsSync(join(root, '.yarn/cache')) && { YARN_CACHE_FOLDER: join(cache, 'yarn') }),
    // Only for pnpm's projects, since npm warns of a setting that it does not know.
    ...(existsSync(join(root, 'pnpm-lock.yaml')) && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
  };
}

/** Links into a new private cache what the user keeps in the folders that it replaces. Each sandbox sees what it may. */
export function linkUserFiles(env: Env, cache: string): void {
  const { home: user, cache: xdg, data } = userFolders(env);
  const wanted: [from: string, to: string, names: RegExp][] = [
    [env.CARGO_HOME || join(user, '.cargo'), FOLDERS.CARGO_HOME, /^(config|credentials)(\.toml)?$/],
    [env.GRADLE_USER_HOME || join(user, '.gradle'), FOLDERS.GRADLE_USER_HOME, /^(gradle\.properties|init\..*)$/],
    [env.UV_PYTHON_INSTALL_DIR || join(data, 'uv/python'), FOLDERS.UV_PYTHON_INSTALL_DIR, /^[^.]/],
    [join(xdg, 'ms-playwright'), 'xdg/ms-playwright', /-\d+$/],
    [join(xdg, 'Cypress'), 'xdg/Cypress', /^\d/],
  ];
  for (const [from, to, names] of wanted) {
    for (const name of listFolder(from).filter((one) => names.test(one))) {
      const link = join(cache, to, name);
      if (makeRoomFor(link, cache)) symlinkSync(join(from, name), link);
    }
  }
  copyCorepackDefaults(env, cache);
}

/** Without these, Corepack takes the newest release for a project that names none. It writes this file too. */
function copyCorepackDefaults(env: Env, cache: string): void {
  const name = 'lastKnownGood.json';
  const defaults = join(env.COREPACK_HOME || join(userFolders(env).cache, 'node/corepack'), name);
  const copy = join(cache, FOLDERS.COREPACK_HOME, name);
  if (existsSync(defaults) && makeRoomFor(copy, cache)) copyFileSync(defaults, copy);
}

/** False if something is there, or if a link that a command left in the cache would lead the write out of it. */
function makeRoomFor(path: string, cache: string): boolean {
  for (let folder = dirname(path); folder !== cache; folder = dirname(folder)) {
    if (entryAt(folder)?.isDirectory() === false) return false;
  }
  makeFolder(dirname(path));
  return !entryAt(path);
}

/** Told to use the sandbox's proxy, Node 22 warns at every start. That fails tests which expect a quiet stderr. */
function withoutProxyWarning(env: Env): Record<string, string> {
  const node = realPathIfAllowed(findProgram('node', env) ?? nodeProgram()) ?? nodeProgram();
  const header = readIfPresent(join(dirname(dirname(node)), 'include/node/node_version.h'))?.toString() ?? '';
  // An older Node refuses to start with this option.
  if (!/NODE_MAJOR_VERSION 22\b/.test(header)) return {};
  return { NODE_OPTIONS: [env.NODE_OPTIONS, '--disable-warning=UNDICI-EHPA'].filter(Boolean).join(' ') };
}

function sharesCargoTarget(env: Env): boolean {
  const settings = readIfPresent(join(env.CARGO_HOME || join(userFolders(env).home, '.cargo'), 'config.toml'));
  const inSettings = /^\s*(?:build\.)?target-dir\s*=/m.test(settings?.toString() ?? '');
  const variable = env.CARGO_TARGET_DIR || env.CARGO_BUILD_TARGET_DIR;
  return variable ? isAbsolute(variable) : inSettings;
}

/** Even `git status` has LFS write to its storage. It finds the repository's objects as those of an alternate. */
function forGitLfs(env: Env, commonDir: string, cache: string): Record<string, string> {
  if (!existsSync(join(commonDir, 'lfs'))) return {};
  const count = Number(env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: String(count + 1),
    [`GIT_CONFIG_KEY_${count}`]: 'lfs.storage',
    [`GIT_CONFIG_VALUE_${count}`]: join(cache, 'lfs'),
    GIT_ALTERNATE_OBJECT_DIRECTORIES: join(commonDir, 'objects'),
  };
}
