import * as z from 'zod';
import { shellWord } from '../../base/text/plain.js';
import { foldersAbove } from '../../plan/paths.js';
import type { CommitFiles } from '../git/commit-files.js';

export interface Toolchain {
  lockfile: string;
  install: string;
  /** Whether this lockfile names any package. */
  hasPackages?: (text: string) => boolean;
}

const npmLock = z.object({
  packages: z.record(z.string(), z.unknown()).default({}),
  dependencies: z.record(z.string(), z.unknown()).default({}),
});

function npmHasPackages(text: string): boolean {
  try {
    const { packages, dependencies } = npmLock.parse(JSON.parse(text));
    return Object.keys({ ...packages, ...dependencies }).some(Boolean);
  } catch {
    return true;
  }
}

/** Those whose packages must be installed first. Cargo, Go and uv fetch their own when a command needs them. */
const TOOLCHAINS: Toolchain[] = [
  {
    lockfile: 'pnpm-lock.yaml',
    install: 'pnpm install --frozen-lockfile',
    hasPackages: (text) => /^packages:/m.test(text),
  },
  {
    lockfile: 'yarn.lock',
    install: 'yarn install --frozen-lockfile',
    hasPackages: (text) => /^\s+version\b/m.test(text),
  },
  { lockfile: 'bun.lock', install: 'bun install --frozen-lockfile' },
  { lockfile: 'bun.lockb', install: 'bun install --frozen-lockfile' },
  { lockfile: 'package-lock.json', install: 'npm ci', hasPackages: npmHasPackages },
  { lockfile: 'npm-shrinkwrap.json', install: 'npm ci', hasPackages: npmHasPackages },
  { lockfile: 'poetry.lock', install: 'poetry install', hasPackages: (text) => text.includes('[[package]]') },
  { lockfile: 'pdm.lock', install: 'pdm sync' },
  { lockfile: 'Pipfile.lock', install: 'mkdir -p .venv && pipenv sync --dev' },
  { lockfile: 'Gemfile.lock', install: 'bundle config set --local path vendor/bundle && bundle install' },
  { lockfile: 'composer.lock', install: 'composer install' },
  { lockfile: 'mix.lock', install: 'mix deps.get' },
];

/** What a fresh checkout lacks for a command in this folder: the packages of the nearest lockfile, there or above. */
export async function uninstalledFor(files: CommitFiles, folder = ''): Promise<Toolchain | null> {
  const paths = await files.paths();
  for (const above of foldersAbove(`${folder}/`)) {
    const names = TOOLCHAINS.map(({ lockfile }) => lockfile).filter((name) => paths.has(above + name));
    if (!names.length) continue;
    const [found] = await toolchainsToInstall(names, (name) => files.read(above + name));
    const enter = above && `cd ${shellWord(above.slice(0, -1))} && `;
    return found ? { lockfile: above + found.lockfile, install: enter + found.install } : null;
  }
  return null;
}

/** The toolchains among these root files that have packages to install. */
export async function toolchainsToInstall(
  names: string[],
  read: (name: string) => Promise<string | null> | string | null,
): Promise<Toolchain[]> {
  const found: Toolchain[] = [];
  for (const toolchain of TOOLCHAINS.filter(({ lockfile }) => names.includes(lockfile))) {
    if (toolchain.hasPackages?.((await read(toolchain.lockfile)) ?? '') ?? true) found.push(toolchain);
  }
  return found;
}
