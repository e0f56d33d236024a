// The rules behind a verdict that need no run: where a gate belongs, whether it can work, and what the scope lets in.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { excerpt } from '../../dist/src/base/text/excerpt.js';
import { placeAtManifests } from '../../dist/src/plan/gates/manifests.js';
import { complaintsOf, whyUnworkable } from '../../dist/src/plan/gates/unworkable.js';
import { checkScope } from '../../dist/src/plan/scope.js';
import { testFilesAmong } from '../../dist/src/plan/test-files.js';
import { folderFor } from '../support/scratch.js';
import { bullets, planWith } from './support.js';

const scoped = (paths, sections = {}, out = []) =>
  planWith({
    Scope: `In scope:\n${bullets(...paths.map((path) => `\`${path}\``))}\n\nOut of scope:\n${bullets(...out)}`,
    ...sections,
  });

test('a gate is unworkable only if no change within the scope could fix its error', (t) => {
  const root = folderFor(t);
  for (const folder of ['src', 'dist']) mkdirSync(join(root, folder));
  writeFileSync(join(root, 'src/a.js'), 'old\n');
  writeFileSync(join(root, 'run.sh'), 'grep old src/\n');
  const checkout = { has: (path) => existsSync(join(root, path)), tracks: (folder) => folder !== 'dist/' };
  const why = (command, scope = ['src/a.js', 'lib/new.js']) => {
    const gate = { command, expect: { kind: 'nothing' } };
    const { stderr } = spawnSync('bash', ['-c', command], {
      cwd: root,
      encoding: 'utf8',
      env: { PATH: '/usr/bin:/bin' },
    });
    return whyUnworkable(gate, complaintsOf(gate, stderr, checkout), scoped(scope), new Set(['src/a.js']));
  };

  const unworkable = [
    'grep old src/',
    'grep -r old nowhere/',
    'grep old app/src/a.js',
    "grep -r old src ':!docs'",
    'grep --glob x -r old src',
    "grep -E '(' src/a.js",
    'cd app && sh run.sh',
    'cd src && find gone -name x',
    'grep "old',
    'npm test',
  ];
  assert.deepEqual(
    unworkable.filter((command) => !why(command)),
    [],
  );
  const workable = [
    'grep old src/a.js',
    'grep -r old lib/',
    'grep old lib/new.js',
    'grep old src/forgotten.js',
    'grep -r old dist/new/',
    'sh run.sh',
    'sh --nonsense',
    'test -d nowhere',
  ];
  assert.deepEqual(
    workable.filter((command) => why(command)),
    [],
  );
  assert.deepEqual([why('npm test', ['package.json']), why('grep -r old nowhere/', [])], [null, null]);
});

test("an inferred gate runs where its toolchain's one manifest is", () => {
  const done = bullets('`npm test` exits 0', '`cargo test` exits 0', '`npm --prefix app run lint` exits 0');
  const placed = (scope, ...files) =>
    placeAtManifests(scoped(scope, { 'Done criteria': done }), new Set(files)).gates.map(({ command }) => command);
  const asWritten = ['npm test', 'cargo test', 'npm --prefix app run lint'];

  assert.deepEqual(
    placed(['app/src/a.js', 'README.md'], 'app/package.json', 'Cargo.toml'),
    asWritten.with(0, 'cd app && npm test'),
  );
  assert.deepEqual(placed(['app/src/a.js'], 'app/package.json', 'package.json'), asWritten);
  assert.deepEqual(placed(['app/a.js', 'web/b.js'], 'app/package.json', 'web/package.json'), asWritten);
  assert.deepEqual(placed(['lib/a.js'], 'app/package.json'), asWritten);
});

test('a declared path is put to the advisor pass, unless it is excluded whole or decides how work is checked', () => {
  const plan = scoped(['src/a.js', 'db/NN_add.sql'], {}, [
    '`lib/`',
    '`NOTES.md` (except one line)',
    '`post.md:44`',
    '`b.js` — no try/except',
  ]);
  const guarded = [
    '.github/workflows/ci.yml',
    'pkg/AGENTS.md',
    '.codex/config.toml',
    'improve.json',
    '.husky/pre-commit',
    'plans/002-next.md',
  ];
  const failing = ['lib/c.js', 'b.js', ...guarded];
  const open = ['justfile', 'NOTES.md', 'post.md', 'web/package.json'];

  assert.deepEqual(
    checkScope(plan, ['db/07_add.sql', 'db/x_add.sql', 'web/yarn.lock', ...failing, ...open], [...failing, ...open]),
    {
      outOfScope: ['db/x_add.sql', ...failing],
      undecided: ['web/yarn.lock'],
      unlisted: open,
    },
  );
  assert.deepEqual(checkScope(plan, ['web/package.json', 'web/yarn.lock']).outOfScope, [
    'web/package.json',
    'web/yarn.lock',
  ]);
});

test('test files are known by the usual names, or by the configured patterns alone', () => {
  const tests = [
    'test.js',
    'a/b.test.ts',
    'tests/data.json',
    'a/b_test.go',
    'test_a.py',
    'src/ATest.java',
    'spec/a_spec.rb',
    'a/__tests__/b.js',
  ];
  const others = ['src/latest.js', 'src/contest.py', 'checks/a.js', 'attestation/a.go'];

  assert.deepEqual(testFilesAmong([...tests, ...others]), tests);
  assert.deepEqual(testFilesAmong([...tests, ...others], ['checks/']), ['checks/a.js']);
});

test('an excerpt keeps the first error and the end, however often it is cut', () => {
  const filler = (name) => Array.from({ length: 900 }, (_, at) => `✔ ${name} handles error ${at}`);
  const output = [
    ...filler('one'),
    'TypeError: walrus is undefined',
    '  at a.js:3',
    ...filler('two'),
    'FAIL: a later one',
    '2 failed',
  ].join('\n');

  for (const cut of [excerpt(output, 8000), excerpt(excerpt(excerpt(output, 8000), 1500), 1500, 10)]) {
    assert.match(cut, /^TypeError: walrus is undefined\n {2}at a.js:3\n.*…\n.*2 failed$/s);
  }
  for (const max of [40, 300, 8000]) assert.ok(excerpt(output, max).length <= max);
  assert.equal(excerpt(output, 1500, 10).split('\n').length, 10);
  assert.equal(excerpt('short', 100), 'short');
});
