import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { anyOf } from './any-of.js';

// The files, and the parts of manifests, that say what a test runner or a linter checks.

const SETTINGS_FILE = anyOf(
  /^(?:jest|vitest|vite|playwright|cypress|ava|karma|wdio|eslint|web-test-runner)\.(?:config|conf|workspace|setup)\b/,
  /^\.(?:mocharc|eslintrc|eslintignore|nycrc|c8rc|taprc|rspec|rubocop|flake8|coveragerc|golangci|pylintrc)\b/,
  /^(?:pytest|tox|mypy)\.ini$|^(?:conftest|noxfile)\.py$|^setup\.cfg$|^\.?ruff\.toml$|^(?:bunfig|nextest)\.toml$/,
  /^(?:tsconfig(?:\.[\w-]+)?|biome|turbo|pyrightconfig)\.jsonc?$|^php(?:unit|stan)\.(?:xml|neon)(?:\.dist)?$|\.runsettings$/,
  /^(?:GNUm|M|m)akefile$|^\.?[Jj]ustfile$|^Rakefile$|^Taskfile\.ya?ml$/,
);
const JSON_KEYS = ['jest', 'mocha', 'ava', 'tap', 'nyc', 'c8', 'eslintConfig'];
const TOML_KEYS = ['test', 'lints', 'pytest', 'coverage', 'ruff', 'mypy', 'pyright', 'tox'];

const table = z.record(z.string(), z.unknown()).catch({});

export function isRunnerSettings(path: string): boolean {
  return SETTINGS_FILE.test(posix.basename(path));
}

/** Whether two versions of a manifest differ in these package scripts, or in a runner's settings. */
export function differsInChecks(path: string, before: string, after: string, scripts: Set<string>): boolean {
  const checksIn = (text: string): unknown[] => {
    if (path.endsWith('.toml')) {
      const all = readToml(text);
      return TOML_KEYS.map((key) => all[key] ?? table.parse(all.tool)[key]);
    }
    const all = table.parse(path.endsWith('.json') ? parseJson(text) : null);
    return [...JSON_KEYS.map((key) => all[key]), ...[...scripts].map((name) => table.parse(all.scripts)[name])];
  };
  return !isDeepStrictEqual(checksIn(before), checksIn(after));
}

function readToml(text: string): Record<string, unknown> {
  try {
    return parseToml(text);
  } catch {
    // The gates will say what is wrong with it.
    return {};
  }
}
