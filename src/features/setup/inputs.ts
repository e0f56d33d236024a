// The inputs of the installers that `init` proposes. An install that builds the project itself gets none, since its
// kept result would hide a change of the sources from the gates.

import { join } from 'node:path';
import { readIfPresent } from '../../base/files.js';
import { fields, git } from '../../system/git/git.js';
import type { Repository } from '../../system/git/repository.js';

export type SetupEntry = string | { run: string; inputs: string[] };

type Language = 'node' | 'python';

const PYPROJECT = /(^|\/)pyproject\.toml$/;
const REQUIREMENTS = /^requirements.*\.txt$/;
const NODE = ['**/package.json', '.npmrc', 'patches/', '*.patch', '*.prisma'];
const PYTHON = ['**/pyproject.toml', '**/setup.cfg', '*requirements*.txt', 'requirements/', '*constraints*.txt'];

/** By the start of the command. */
const INPUTS: Record<string, { inputs: string[]; language?: Language }> = {
  'npm ': { inputs: [...NODE, 'package-lock.json', 'npm-shrinkwrap.json'], language: 'node' },
  'pnpm ': { inputs: [...NODE, 'pnpm-*.yaml', '.pnpmfile.cjs'], language: 'node' },
  'yarn ': { inputs: [...NODE, 'yarn.lock', '.yarnrc*', '.yarn/'], language: 'node' },
  'bun ': { inputs: [...NODE, 'bun.lock*', 'bunfig.toml'], language: 'node' },
  'python3 -m venv ': { inputs: [] },
  '.venv/bin/pip ': { inputs: PYTHON, language: 'python' },
  'uv ': { inputs: [...PYTHON, 'uv.*', '.python-version'], language: 'python' },
  'cargo fetch': { inputs: ['**/Cargo.toml', 'Cargo.lock', '.cargo/'] },
  'go mod download': { inputs: ['**/go.mod', '**/go.sum', 'go.work*'] },
};
/** A script that an install runs, unless it only installs git hooks; or a package that is copied from a folder. */
const NODE_BUILDS =
  /"(?:(?:pre|post)?(?:install|prepare)|prepublish|pnpm:devPreinstall)"\s*:\s*"(?!(?:husky(?: install)?|lefthook install|simple-git-hooks|patch-package)")|"file:|"injected"/;

/** Signs that an install builds or copies the project's sources: a file, or some text in it. */
const SIGNS_OF_A_BUILD: Record<Language, { file: RegExp; text?: RegExp }[]> = {
  node: [
    { file: /(^|\/)binding\.gyp$/ },
    { file: /(^|\/)package\.json$/, text: NODE_BUILDS },
    { file: /^(\.npmrc|pnpm-workspace\.yaml)$/, text: /^\s*inject-?workspace-?packages\s*[=:]\s*true/im },
  ],
  python: [
    { file: /(^|\/)setup\.py$|\.pyx$/ },
    { file: PYPROJECT, text: /maturin|setuptools[-_]rust|scikit[-_]build|mesonpy|ext-modules/ },
    // A build hook, or files that even an editable install copies.
    { file: /(^|\/)(hatch|pdm)_build\.py$/ },
    { file: PYPROJECT, text: /\.hooks\.|force-include|backend-path|\[tool\.poetry\.build\]|@ *(file:|\{root)/ },
    // A package from a folder is copied, unless it is installed as editable.
    { file: /^uv\.lock$/, text: /^source = \{ (directory|path) =/m },
    { file: REQUIREMENTS, text: /^[ \t]*(\.|file:|[\w-]+\/)|@ *file:/m },
  ],
};

export async function withInputs(repository: Repository, commands: string[]): Promise<SetupEntry[]> {
  const files = commands.length ? fields(await git(repository, ['ls-files', '-z'])) : [];
  const read = (path: string): string => readIfPresent(join(repository.root, path))?.toString() ?? '';
  const isBuilt = (language: Language): boolean =>
    SIGNS_OF_A_BUILD[language].some(({ file, text }) =>
      files.some((path) => file.test(path) && (!text || text.test(read(path)))),
    );
  return commands.map((run) => {
    const [, known] = Object.entries(INPUTS).find(([start]) => run.startsWith(start)) ?? [];
    return known && !(known.language && isBuilt(known.language)) ? { run, inputs: known.inputs } : run;
  });
}
