// What `init` proposes has to work in a closed sandbox, and must keep no install that hides a change.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { withInputs } from '../../dist/src/features/setup/inputs.js';
import { proposeConfig } from '../../dist/src/features/setup/propose.js';
import { compilePatterns, matches } from '../../dist/src/plan/patterns.js';
import { openRepository } from '../../dist/src/system/git/repository.js';
import { cleanEnv, folderFor } from '../support/scratch.js';

const PIP = '.venv/bin/pip install -r requirements.txt';

function projectWith(t, files) {
  const root = folderFor(t);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  execFileSync('sh', ['-c', 'git init -q && git add -A'], { cwd: root, env: cleanEnv() });
  return root;
}

async function inputsOf(t, command, files) {
  const repository = await openRepository(projectWith(t, files), cleanEnv());
  const [entry] = await withInputs(repository, [command]);
  return entry.inputs;
}

async function proposalFor(t, files) {
  return (await proposeConfig(projectWith(t, files))).config;
}

test('an install that copies or compiles sources of the project is not kept', async (t) => {
  const cases = [
    [PIP, 'requirements.txt', 'six\n./libs/core\n', 'six\n-e ./libs/core\n'],
    [PIP, 'requirements.txt', '.[test]\n', 'six @ https://files.test/six.whl\n'],
    ['uv sync', 'uv.lock', 'source = { directory = "core" }\n', 'source = { editable = "core" }\n'],
    ['uv sync', 'core/pyproject.toml', 'build-backend = "maturin"\n', 'build-backend = "hatchling.build"\n'],
    ['uv sync', 'pyproject.toml', '[tool.hatch.build.hooks.custom]\n', '[tool.hatch.build]\n'],
    ['pnpm install', 'pnpm-workspace.yaml', 'injectWorkspacePackages: true\n', 'injectWorkspacePackages: false\n'],
  ];
  for (const [command, path, copying, linking] of cases) {
    assert.equal(await inputsOf(t, command, { [path]: copying }), undefined, copying);
    assert.ok(await inputsOf(t, command, { [path]: linking }), linking);
  }
  assert.equal(await inputsOf(t, 'npm ci', { 'packages/addon/binding.gyp': '' }), undefined);
  assert.equal(await inputsOf(t, 'uv sync', { 'packages/core/setup.py': '' }), undefined);
});

test('the inputs cover the files that a manifest refers to, and no source', async (t) => {
  const cases = [
    [PIP, ['requirements/base.txt', 'constraints.txt', 'libs/core/setup.cfg']],
    ['pnpm install', ['tools/fixes/left-pad.patch']],
  ];
  for (const [command, paths] of cases) {
    const patterns = compilePatterns(await inputsOf(t, command, {}));
    const isInput = (path) => patterns.some((pattern) => matches(pattern, path));
    assert.deepEqual([...paths, 'src/main.py', 'src/main.js'].filter(isInput), paths);
  }
});

test("pip installs the extra or the group that lists the tests' packages", async (t) => {
  const setupFor = async (text) => (await proposalFor(t, { 'pyproject.toml': text })).setup;

  assert.deepEqual(await setupFor('[project.optional-dependencies]\ndev = ["ruff"]\ntest = ["pytest"]\n'), [
    'python3 -m venv .venv',
    ".venv/bin/pip install -e '.[test]' pytest",
  ]);
  assert.deepEqual(await setupFor('[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest"]\n'), [
    "python3 -m venv .venv && .venv/bin/pip install 'pip>=25.1'",
    '.venv/bin/pip install -e . --group tests pytest',
  ]);
  assert.deepEqual(await setupFor('[not toml'), ['python3 -m venv .venv', '.venv/bin/pip install -e .']);
});

test('a Maven or Gradle project gets its tests as a gate, by its wrapper if it has one', async (t) => {
  const gatesFor = async (files) => (await proposalFor(t, files)).gates;

  assert.deepEqual(await gatesFor({ 'pom.xml': '' }), ['mvn -B test']);
  assert.deepEqual(await gatesFor({ 'pom.xml': '', mvnw: '' }), ['./mvnw -B test']);
  assert.deepEqual(await gatesFor({ 'settings.gradle.kts': '', gradlew: '' }), ['./gradlew --no-daemon build']);
});
