import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { writeAtomically } from '../../dist/src/base/files.js';
import { isAllTicked, withoutTicks, withTicksOf } from '../../dist/src/plan/ticks.js';
import { Backlog } from '../../dist/src/system/backlog/folder.js';
import { removeFolder, scratchFolder } from '../support/scratch.js';
import { fence, read } from './support.js';

const commandsOf = ({ gates }) => gates.map(({ command }) => command);
const titlesOf = ({ parts }) => parts.map(({ title }) => title);
const list = (...lines) => read(lines.join('\n'), 'specs/012-export-orders/tasks.md');

function backlogWith(t, files, folder = null) {
  const root = scratchFolder();
  t.after(() => removeFolder(root));
  const write = (path, text) => writeAtomically(join(root, path), text);
  for (const [path, text] of Object.entries(files)) write(path, text);
  const open = () => new Backlog(root, folder);
  return { root, write, open, read: (name) => open().read(open().locate(name, root)) };
}

test("each tool's layout gives its parts, as people save it", () => {
  const layouts = {
    openspec: ['## 1. Model', '- [ ] 1.1 Add it', '## 2. Screen', '- [ ] 2.1 Show it', '## 3. Notes', 'None.'],
    specKit: [
      '# Tasks: Export',
      '## Format',
      '## Phase 1: Model',
      '### Tests',
      '- [ ] T001 Add it',
      '## PHASE 2 - Screen',
      '- [ ] T002 [P] Show it',
    ],
    kiro: [
      '# Implementation Plan',
      '- [ ] 1. Model',
      '- [ ] 1.1 Add it',
      '  - _Requirements: 1_',
      '- [ ] 2. Screen',
      '  - [ ]* 2.1 Show it',
    ],
    noBoxes: ['## 1. Model', '1. Add it', '## 2. Screen', '- Show it'],
    unnumbered: ['## Model', '- [ ] Add it', '## Screen', '- [ ] Show it'],
  };
  for (const [name, lines] of Object.entries(layouts)) {
    const saved = `\uFEFF${lines.join('\r\n\r\n').replaceAll('- [', '* [')}`;
    for (const plan of [list(...lines), list(saved)]) {
      assert.deepEqual(
        [plan.id, plan.title, titlesOf(plan)],
        ['012-export-orders', 'Export orders', ['Model', 'Screen']],
        name,
      );
      assert.deepEqual([plan.scope.in, plan.dependsOn], [[], []]);
    }
  }
});

test('a command is a gate only in a task that plainly wants it to pass', () => {
  const gates = {
    '3.1 Run `npm test`': ['npm test'],
    'T012 [P] [US1] Verify: `go test ./... -race` — all must now pass': ['go test ./... -race'],
    'Run `make lint` and `make test`, and fix any failures': ['make lint', 'make test'],
    'Full regression: `cargo test 2>&1 | tail -3`': ['cargo test'],
    'Run `npm test` and confirm that the new tests FAIL': [],
    'Run the linters (`ruff check`, `mypy`)': ['ruff check', 'mypy'],
    'Run `pnpm test` (`node --test`)': ['pnpm test'],
    'Run `pytest` to see red': [],
    'Run `npm test` in `web/`': [],
    'Run `npm test` if the database is up': [],
    'Run `npm test` and record the baseline': [],
    'Add `npm test` to the README': [],
    'Run `npm run dev` and `npm test`': [],
    'Run `./scripts/test-e2e.sh`': [],
    'Run `npm run deploy`': [],
    'Run `pytest <file>`': [],
  };
  for (const [task, expected] of Object.entries(gates))
    assert.deepEqual(commandsOf(list(`- [ ] ${task}`)), expected, task);
  assert.match(list('- [ ] Run `npm test` in `web/`').deferred[0].why, /condition/);
});

test('a box outside every part goes to the last, with its gate', () => {
  const { parts } = list('- [ ] Run `npm test`', '## 1. One', '- [ ] 1.1 A', '## 2. Two', '- [ ] 2.1 B');
  assert.deepEqual(parts.map(commandsOf), [[], ['npm test']]);
  assert.deepEqual(
    parts[1].tasks.map(({ line }) => line),
    [1, 5],
  );
});

test("superpowers' files are the scope, and a step that must fail first is no gate", () => {
  const step = (title, command, expected) => `- [ ] **Step 1: ${title}**\n\nRun: \`${command}\`\nExpected: ${expected}`;
  const plan = read(
    [
      '# Export Implementation Plan',
      '### Task 1: Write the tests',
      '**Files:**\n- Modify: `src/Export.cs:10-20`\n- Test: `tests/ExportTests.cs` (like `tests/Old.cs`)',
      step('Run it', 'dotnet test --filter A', 'FAIL with "not defined"'),
      step('See it fail', 'dotnet test --filter B', 'CS1061'),
      '### Task 2: Make them pass',
      step('Run it', 'dotnet test --filter A 2>&1 | tail -3', 'PASS, with no failures'),
      step('Build', 'dotnet build', 'Success, but for two known errors'),
      `Run:\n\n${fence('bash', '# All of them', 'dotnet test \\', '  --no-restore')}\n\nExpected: all green`,
      `Run:\n\n${fence('bash', 'cd web', 'npm test')}\n\nExpected: PASS`,
      `- [ ] **Step 5: Commit**\n\n${fence('bash', 'git commit -m "test"')}`,
    ].join('\n\n'),
    'docs/superpowers/plans/2026-03-01-export.md',
  );
  assert.deepEqual(
    [plan.id, plan.title, plan.scope.in],
    ['2026-03-01-export', 'Export', ['src/Export.cs', 'tests/ExportTests.cs']],
  );
  assert.deepEqual(plan.parts.map(commandsOf), [
    [],
    ['dotnet test --filter A', 'dotnet test --no-restore', 'cd web && npm test'],
  ]);
  assert.deepEqual(
    plan.parts.map(({ deferred }) => deferred.length),
    [0, 1],
  );
  assert.equal(plan.tasks.at(-1).isOptional, true);
  assert.equal(read('# Plan 007\n\n### Task 1: A\n\nDo it.').tasks, undefined, 'a numbered plan stays one');
});

test("GSD's plans are ordered by depends_on, across phases, and done once they have a summary", (t) => {
  const plan = (needs) =>
    `---\nphase: x\ndepends_on: ${needs}\nfiles_modified:\n  - "src/a.go"\n---\n<objective>\nAdd a.\n</objective>\n\n<verification>\n- [ ] \`go test ./...\` passes\n- [ ] It is tidy\n</verification>\n`;
  const files = {
    'phases/01-base/01-01-PLAN.md': plan('[]'),
    'phases/01-base/01-01-SUMMARY.md': 'Done.',
    'phases/02-more/02-01-PLAN.md': plan('["01-01"]'),
    'phases/02-more/02-02-PLAN.md': plan('\n  - 1'),
    'phases/02-more/02-CONTEXT.md': 'Notes.',
  };
  const lab = backlogWith(t, files, 'phases');
  const backlog = lab.open();
  assert.deepEqual(
    backlog.todoFiles().map((file) => backlog.read(file).plan.id),
    ['02-01-PLAN', '02-02-PLAN'],
  );
  const [second, third] = ['02-01-PLAN', '02-02-PLAN'].map(lab.read);
  assert.deepEqual(
    [second.plan.title, second.plan.gates, second.plan.deferred[0].text],
    ['Add a.', [{ command: 'go test ./...', expect: { kind: 'succeeds' }, line: 12 }], 'It is tidy'],
  );
  assert.equal(backlog.neighbour(second, second.plan.dependsOn[0]).row.status, 'DONE');
  assert.deepEqual(backlog.neighbour(third, third.plan.dependsOn[0]).files, [join(lab.root, second.path)]);
});

test("a folder's identity is its text less the ticks, and a part's ends with that part", (t) => {
  const tasks = '## 1. One\n- [ ] 1.1 A\n## 2. Two\n- [ ] 2.1 B\n';
  const lab = backlogWith(
    t,
    { 'c/x/tasks.md': tasks, 'c/x/specs/a/spec.md': 'A.', 'c/x/checklists/q.md': 'Q.', 'secret.md': 'Mine.' },
    'c',
  );
  symlinkSync(join(lab.root, 'secret.md'), join(lab.root, 'c/x/link.md'));
  const { hash, documents } = lab.read('x');
  const endsOf = () => ['x.1', 'x.2'].map((name) => lab.read(name).hash.split('.').at(-1));
  const ends = endsOf();
  assert.deepEqual(documents, [{ path: 'c/x/specs/a/spec.md', text: 'A.' }]);

  lab.write('c/x/tasks.md', tasks.replaceAll('[ ]', '[x]'));
  lab.write('c/x/checklists/q.md', 'Another.');
  assert.deepEqual([lab.read('c/x').hash, lab.open().todoFiles()], [hash, []]);
  lab.write('c/x/tasks.md', tasks.replace('B', 'C'));
  assert.deepEqual(
    endsOf().map((end, at) => end === ends[at]),
    [true, false],
  );
  lab.write('c/x/tasks.md', tasks);
  lab.write('c/x/specs/a/spec.md', 'B.');
  assert.notEqual(lab.read('c/x/tasks.md').hash, hash);
});

test("a list outside the repository does not bring the user's other notes", (t) => {
  const lab = backlogWith(t, { 'repo/README.md': '', 'desk/tasks.md': '- [ ] A', 'desk/diary.md': 'Mine.' });
  const documents = () => new Backlog(join(lab.root, 'repo'), null).read(join(lab.root, 'desk/tasks.md')).documents;
  assert.equal(documents(), undefined);
  lab.write('desk/proposal.md', 'Why.');
  assert.equal(documents().length, 2);
});

test('a folder that cannot be run says why', (t) => {
  const lab = backlogWith(t, {
    'early/proposal.md': 'Why.',
    'empty/tasks.md': '# Tasks\n\nTo come.\n',
    'large/tasks.md': '- [ ] A',
    'large/design.md': 'x'.repeat(600_000),
  });
  assert.throws(() => lab.read('early'), /no tasks\.md yet/);
  assert.match(lab.read('empty').plan.problems[0].message, /lists no task/);
  assert.match(lab.read('large').plan.problems[0].message, /over 512 KiB of documents/);
  assert.match(lab.read('empty/tasks.md#3').plan.problems.at(-1).message, /no part 3/);
});

test('whatever is done to a list, only its ticks can change', () => {
  const line = fc.tuple(
    fc.constantFrom('- [ ] ', '- [x] ', '  * [X] ', '1. [-] ', '- [ ]* ', '- ', ''),
    fc.constantFrom('a', 'b', 'a b', '$1'),
    fc.constantFrom('', '\r'),
  );
  const text = fc.array(line.map((words) => words.join(''))).map((lines) => lines.join('\n'));
  fc.assert(
    fc.property(text, text, (before, edited) => {
      assert.equal(withoutTicks(withTicksOf(before, edited)), withoutTicks(before));
      assert.equal(withTicksOf(before, before), before);
      const ticked = before.replaceAll('[ ]', '[x]');
      assert.equal(withTicksOf(before, `A note.\n${ticked}`), ticked);
    }),
    { seed: 26 },
  );
  assert.deepEqual(
    ['- [x] A\n- [ ]* B', '- [x] A\n- [ ] B', '- A'].map((tasks) => isAllTicked(list(tasks))),
    [true, false, false],
  );
});
