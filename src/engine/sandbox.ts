import { existsSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../base/errors.js';
import { entryAt, isInside, makeFolder, realPathOrNull } from '../base/files.js';
import type { Grant } from '../model/options.js';
import type { Sandbox } from '../system/agents/confinement.js';
import type { StepContext } from './context.js';

/** The user's own caches are read-only in the sandbox, so each package manager is pointed at a private one. */
const CACHES = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  PNPM_HOME: 'pnpm',
  YARN_CACHE_FOLDER: 'yarn',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  COREPACK_HOME: 'corepack',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  POETRY_CACHE_DIR: 'poetry',
  GOCACHE: 'go-build',
  GOMODCACHE: 'go-mod',
  CARGO_HOME: 'cargo',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
  COMPOSER_CACHE_DIR: 'composer',
};

export type SandboxOwner = 'executor' | 'gates';

/** The executor and the gates have separate caches, so that one cannot plant what the other trusts. */
export function writableSandbox(
  context: StepContext,
  checkout: string,
  owner: SandboxOwner,
  grants: Grant[] = [],
): Sandbox {
  const cache = makeFolder(context.record.path('cache', owner));
  const temporary = ['/tmp', context.env.TMPDIR].flatMap((folder) => (folder && realPathOrNull(folder)) || []);
  const guarded = [context.repository.root, context.repository.commonDir, context.home.root];
  const tmp = !temporary.some((folder) => guarded.some((path) => isInside(folder, path)));
  keepCargoConfig(context, join(cache, CACHES.CARGO_HOME));
  return {
    checkout,
    writes: { roots: [cache, ...grants.map((grant) => makeFolder(grantedRoot(checkout, grant)))], tmp },
    network: context.spec.settings.network,
    variables: {
      ...Object.fromEntries(Object.entries(CACHES).map(([name, folder]) => [name, join(cache, folder)])),
      ...(!tmp && { TMPDIR: makeFolder(join(cache, 'tmp')) }),
      IMPROVE_EXECUTION_ID: context.record.id,
      CI: 'true',
      NO_COLOR: '1',
      // Husky's install step writes git's config, which is read-only.
      HUSKY: '0',
      // Go's module cache is otherwise read-only, and could not be removed.
      GOFLAGS: `${context.env.GOFLAGS ?? ''} -modcacherw`.trim(),
    },
  };
}

/** A link could open any folder to the executor. */
export function grantedRoot(checkout: string, grant: Grant): string {
  const root = join(checkout, grant);
  if (entryAt(root)?.isDirectory() === false) {
    throw new Refusal('bad_grant', `${root} is a link or a file. --grant needs it to be absent or a real folder.`);
  }
  return root;
}

/** Cargo keeps its registry settings in the same folder as its cache. */
function keepCargoConfig({ env }: StepContext, cargoHome: string): void {
  const original = join(env.CARGO_HOME ?? join(env.HOME ?? homedir(), '.cargo'), 'config.toml');
  if (existsSync(original) && !entryAt(cargoHome)) symlinkSync(original, join(makeFolder(cargoHome), 'config.toml'));
}
