import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { bullets, errorsOf, fence, gatesOf, planWith, read, table } from './support.js';

const COMMANDS = [
  'npm test',
  'npm run -s lint',
  'npm run lint',
  'grep -rn old src/',
  'node check.js',
  'git status',
  'npm test | cut -c1',
  'make deploy',
];
const EXPECTATIONS = [
  'exits 0',
  'passes',
  'returns no output',
  'prints `ok`',
  'exits 0 with no output',
  '→ 2 matches',
  'looks right',
];
const STATEMENTS = [
  'The status row in the orders table is updated',
  '`plans/README.md` status row updated',
  'No files outside the scope are modified',
  'Typecheck and tests pass',
  'It reads well',
];
const clause = fc.oneof(
  fc
    .tuple(fc.constantFrom(...COMMANDS), fc.constantFrom(...EXPECTATIONS))
    .map(([command, words]) => `\`${command}\` ${words}`),
  fc.constantFrom(...STATEMENTS),
);
const heading = fc
  .tuple(
    fc.constantFrom('', 'Objective ', 'Machine-checkable ', '7. Final '),
    fc.constantFrom('done criteria', 'Acceptance Criteria'),
    fc.constantFrom('', ' (all must hold)', ' checklist'),
  )
  .map((words) => words.join(''));

test('every criterion ends as a gate, a deferral or a row that something covers', () => {
  const criterion = fc.array(clause, { minLength: 1, maxLength: 2 }).map((clauses) => clauses.join('; '));

  fc.assert(
    fc.property(heading, fc.array(criterion, { minLength: 1, maxLength: 6 }), (title, criteria) => {
      const plan = planWith({ [title]: bullets(...criteria.map((text) => `[ ] ${text}`)) });
      const lines = new Set([...plan.gates, ...plan.deferred, ...plan.covered].map(({ line }) => line));
      assert.deepEqual(
        [...lines].sort((a, b) => a - b),
        criteria.map((_, at) => at + 5),
      );
      for (const { text } of plan.covered) assert.doesNotMatch(text, /orders table|reads well/);
    }),
    { seed: 7, numRuns: 300 },
  );
});

test('words about output are never settled by an exit code alone', () => {
  for (const command of COMMANDS) {
    for (const words of EXPECTATIONS.slice(2)) {
      const { gates, deferred } = planWith({ 'Done criteria': `- \`${command}\` ${words}` });
      assert.ok(deferred.length || gates[0].expect.kind !== 'succeeds', `${command} ${words}`);
    }
  }
});

test('a checklist with commands under an unknown heading gets a warning, and one among the steps does not', () => {
  const boxes = bullets('[ ] `npm test` exits 0', '[ ] `npm run lint` exits 0');
  const warnings = (sections) => planWith(sections).problems.filter(({ message }) => message.includes('checklist'));

  assert.deepEqual(
    warnings({ 'Before you ship': boxes }).map(({ line, message }) => [line, /"(.*?)"/.exec(message)[1]]),
    [[5, 'Before you ship']],
  );
  assert.deepEqual(warnings({ Steps: boxes }), []);
  assert.deepEqual(warnings({ 'Before you ship': boxes, 'Done criteria': boxes }), []);
});

test('a dependency may be told in a sentence or a section', () => {
  const needs = (sections) => planWith(sections).dependsOn;

  assert.deepEqual(needs({ Status: 'Depends on 001.' }), ['001']);
  assert.deepEqual(needs({ Why: 'It is slow. This plan depends on plans 002 and 003.' }), ['002', '003']);
  assert.deepEqual(needs({ 'Depends on': bullets('004') }), ['004']);
  assert.deepEqual(needs({ Why: 'Depends on 2 upstream fixes.', Dependencies: bullets('React 19') }), []);
});

test('a fence that hides the criteria is refused, and nested fences are read as they were meant', () => {
  const done = '- `npm test` exits 0';
  const neverClosed = planWith({ Steps: '```js\nadd(1);', 'Done criteria': done });
  const closedByTheNext = planWith({ Steps: '```js\nadd(1);', 'Done criteria': done, Notes: fence('sh', 'ls') });
  const nested = planWith({ Steps: fence('', 'Run:', fence('sh', 'cp a b')), 'Done criteria': done });

  for (const plan of [neverClosed, closedByTheNext]) {
    assert.deepEqual(
      errorsOf(plan).map(({ line, message }) => [line, /not closed, so "Done criteria"/.test(message)]),
      [[5, true]],
    );
  }
  assert.deepEqual([errorsOf(nested), gatesOf(nested)], [[], ['npm test ⇒ exits 0']]);
  assert.deepEqual(errorsOf(read(`# Task\n\nAdd this:\n\n${fence('md', '## Done criteria', done)}\n`)), []);
});

test('a commands table that opens with a cd runs its other rows there', () => {
  const rows = [
    ['Enter', '`cd app`', ''],
    ['Install', '`npm ci`', 'exit 0'],
    ['Tests', '`npm test`', 'exit 0'],
  ];

  for (const commands of [table(['Purpose', 'Command', 'Expected'], ...rows), fence('sh', 'cd app', 'npm test')]) {
    assert.deepEqual(
      gatesOf(planWith({ 'Commands you will need': commands, 'Done criteria': '- `npm test` exits 0' })),
      ['cd app && npm test ⇒ exits 0'],
    );
  }
  assert.deepEqual(planWith({ Commands: table(['Purpose', 'Command', 'Expected'], ...rows) }).setup, [
    'cd app && npm ci',
  ]);
});
