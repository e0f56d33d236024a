import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { shellWord } from '../../dist/src/base/text/plain.js';
import { onlyLooks } from '../../dist/src/plan/gates/gate.js';
import { programsOf } from '../../dist/src/plan/gates/programs.js';
import { parseShell } from '../../dist/src/plan/gates/shell.js';

const outline = (line) =>
  parseShell(line)?.map(({ after, negated, program }) => `${after}${negated ? '!' : ''}${program}`);

test('a line is split where bash splits it', () => {
  assert.deepEqual(outline('[[ -f a && -f b ]] && make'), ['[[', '&&make']);
  assert.deepEqual(outline('(cd web && env CI=1 npm test) 2>&1 | tail; ! grep -q "a | b" c'), [
    'cd',
    '&&npm',
    '|tail',
    ';!grep',
  ]);
  assert.deepEqual(outline('for f in *.sh; do shellcheck "$f" || exit 1; done'), ['shellcheck', '||exit']);
  assert.deepEqual(outline('test "$(echo ")" | wc -c)" = 2 # not && this'), ['test']);
  for (const broken of ['grep "a', 'a &&', '(a', 'if a; then b']) assert.equal(parseShell(broken), null, broken);
});

test('the operands of a test are not programs to look for', () => {
  assert.deepEqual(programsOf('[[ -n $A && ready == yes ]] && make'), ['make']);
});

test('quoted words come back as they were', () => {
  fc.assert(
    fc.property(fc.array(fc.string()), (args) => {
      assert.deepEqual(parseShell(['make', ...args.map(shellWord)].join(' '))[0].args, args);
    }),
    { seed: 7 },
  );
});

test('a program within a substitution counts as run, so its gate is not tried on the base without setup', () => {
  const lines = [
    'test "$(node a.js)" = 1',
    'grep -q x <(make)',
    '[[ `cat "$(make)"` ]]',
    'test "$(cat a | wc -l)" = 1',
  ];

  assert.deepEqual(lines.map(onlyLooks), [false, false, false, true]);
});
