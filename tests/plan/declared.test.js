import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { gatesBlock } from '../../dist/src/plan/gates/declared.js';
import { commandLineOf } from '../../dist/src/plan/gates/gate.js';
import { bullets, errorsOf, fence, gatesOf, planWith } from './support.js';

const block = (...lines) => fence('json improve-gates', ...lines);
const declaring = (gates, done = '') => planWith({ 'Done criteria': `${block(JSON.stringify(gates))}\n\n${done}` });

test('a block is the whole truth, and prose beside it is deferred unless it repeats a gate', () => {
  const gates = [
    { run: 'npm test', expect: { prints: '1 passing' } },
    { run: 'npm start || true', cwd: './web/' },
    { run: 'grep -c x a.js', expect: { count: { min: 2, max: 3 } } },
    { run: 'make lint', expect: { exit: 0 } },
  ];

  const plan = declaring(gates, bullets('`make lint` exits 0', '`make build` exits 0', 'It reads well'));

  assert.deepEqual(gatesOf(plan), [
    'npm test ⇒ prints "1 passing"',
    'npm start || true ⇒ exits 0',
    'grep -c x a.js ⇒ prints a count of 2 to 3',
    'make lint ⇒ exits 0',
  ]);
  assert.equal(commandLineOf(plan.gates[1]), 'cd web && (npm start || true\n)');
  assert.deepEqual(
    plan.deferred.map(({ text }) => text),
    ['`make build` exits 0', 'It reads well'],
  );
  assert.deepEqual(
    plan.covered.map(({ by }) => by),
    ['the gate `make lint`'],
  );
  assert.deepEqual(declaring([], bullets('`make lint` exits 0')).gates, []);
});

const REFUSALS = [
  [/"expects" is not one of the keys run, cwd, expect/, '{"run": "true", "expects": "nothing"}'],
  [/"run" must be a command/, '{"cwd": "web"}'],
  [/"run" is given twice/, '{"run": "a", "run": "b"}'],
  [/"cwd" must be a folder inside/, '{"run": "a", "cwd": "web/../.."}'],
  [/"cwd" must be a folder inside/, '{"run": "a", "cwd": "/etc"}'],
  [/"expect" must be "succeeds"/, '{"run": "a", "expect": "passes"}'],
  [/"lines" needs a "min" above 0 or a "max"/, '{"run": "a", "expect": {"lines": {}}}'],
  [/needs an object with the keys run/, '"npm test"'],
  [/not strict JSON/, "{'run': 'a'}"],
  [/more than 20 levels/, '['.repeat(5000)],
];

for (const [cause, row] of REFUSALS) {
  test(`refused with its line: ${row.slice(0, 50)}`, () => {
    const [error, ...others] = errorsOf(planWith({ 'Done criteria': block('[', '{"run": "true"},', row, ']') }));

    assert.match(error.message, cause);
    assert.deepEqual([error.line, others], [8, []]);
  });
}

test('a second block is refused', () => {
  assert.match(errorsOf(planWith({ A: block('[]'), B: block('[]') }))[0].message, /second gates block/);
});

test('pinned gates read back as they were', () => {
  const text = fc
    .string({
      unit: fc.constantFrom(
        'a',
        ' b',
        '`',
        '```',
        '"',
        '\\',
        '\n## c',
        '<!--',
        '-->',
        '\u00a0',
        '\u2028',
        '\u001b',
        '计',
      ),
      minLength: 1,
    })
    .map((inner) => `x${inner}y`);
  const range = fc.oneof(
    fc.record({ min: fc.integer({ min: 1, max: 9 }), max: fc.constantFrom(null, 9) }),
    fc.constant({ min: 0, max: 0 }),
  );
  const expect = fc.oneof(
    fc.constantFrom(
      { kind: 'succeeds' },
      { kind: 'nothing' },
      { kind: 'fails', code: null },
      { kind: 'fails', code: 4 },
    ),
    text.map((printed) => ({ kind: 'prints', text: printed })),
    fc.tuple(fc.constantFrom('lines', 'count'), range).map(([kind, bounds]) => ({ kind, ...bounds })),
  );

  fc.assert(
    fc.property(fc.array(fc.record({ command: text, expect }), { maxLength: 4 }), (gates) => {
      const read = planWith({ 'Done criteria': gatesBlock(gates) }).gates;
      assert.deepEqual(
        read.map((gate) => [gate.command, gate.expect]),
        gates.map((gate) => [gate.command, gate.expect]),
      );
    }),
    { seed: 7 },
  );
});
