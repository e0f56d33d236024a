// The inputs of the installers that `init` proposes. An install that builds the project itself gets none, since its
// kept result would hide a change of the sources from the gates.

import { join } from 'node:path';
import { readIfPresent } from '../../base/files.js';
import { fields, git } from '../../system/git/git.js';
import type { Repository } from '../../system/git/repository.js';

export type SetupEntry = string | { run: string; inputs: string[] };

const NODE = ['**/package.json', '.npmrc', 'patches/', '*.prisma'];
const PYTHON = ['**/pyproject.toml', 'setup.cfg', '*requirements*.txt'];

/** By the start of the command. */
const INPUTS: Record<string, { inputs: string[]; builds?: keyof Builds }> = {
  'npm ': { inputs: [...NODE, 'package-lock.json', 'npm-shrinkwrap.json'], builds: 'node' },
  'pnpm ': { inputs: [...NODE, 'pnpm-*.yaml', '.pnpmfile.cjs'], builds: 'node' },
  'yarn ': { inputs: [...NODE, 'yarn.lock', '.yarnrc*', '.yarn/'], builds: 'node' },
  'bun ': { inputs: [...NODE, 'bun.lock*', 'bunfig.toml'], builds: 'node' },
  'python3 -m venv ': { inputs: [] },
  '.venv/bin/pip ': { inputs: PYTHON, builds: 'python' },
  'uv ': { inputs: [...PYTHON, 'uv.*', '.python-version'], builds: 'python' },
  'cargo fetch': { inputs: ['**/Cargo.toml', 'Cargo.lock', '.cargo/'] },
  'go mod download': { inputs: ['**/go.mod', '**/go.sum', 'go.work*'] },
};
/** A script that an install runs, unless it only installs git hooks; or a package that is copied from a folder. */
const NODE_BUILDS =
  /"(?:(?:pre|post)?(?:install|prepare)|prepublish)"\s*:\s*"(?!(?:husky(?: install)?|lefthook install|simple-git-hooks|patch-package)")|"file:|"injected"/;
const COMPILED = /^(?:binding\.gyp|setup\.py|Cargo\.toml|CMakeLists\.txt|meson\.build)$|\.pyx$/;

interface Builds {
  node: boolean;
  python: boolean;
}

export async function withInputs(repository: Repository, commands: string[]): Promise<SetupEntry[]> {
  const files = commands.length ? fields(await git(repository, ['ls-files', '-z'])) : [];
  const manifests = files.filter((path) => /(^|\/)package\.json$/.test(path));
  const builds: Builds = {
    node:
      files.includes('binding.gyp') ||
      manifests.some((path) => NODE_BUILDS.test(String(readIfPresent(join(repository.root, path))))),
    python: files.some((path) => COMPILED.test(path)),
  };
  return commands.map((run) => {
    const [, known] = Object.entries(INPUTS).find(([start]) => run.startsWith(start)) ?? [];
    return known && !(known.builds && builds[known.builds]) ? { run, inputs: known.inputs } : run;
  });
}
