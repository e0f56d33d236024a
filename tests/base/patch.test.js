import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { withoutPassingTests } from '../../dist/src/base/text/passing-tests.js';
import { fitPatch } from '../../dist/src/base/text/patch.js';

const patchOf = (path, lines) => `diff --git a/${path} b/${path}\n@@ -0,0 +1 @@\n${'+diff --git é\n'.repeat(lines)}`;

test('each file of a patch is kept whole or named, however the patch arrives', async () => {
  const sizes = fc.array(fc.nat(40), { minLength: 1, maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(
      sizes,
      fc.integer({ min: 50, max: 1500 }),
      fc.integer({ min: 1, max: 200 }),
      async (lines, room, chunk) => {
        const files = lines.map((count, at) => ({ path: `f${at}`, text: patchOf(`f${at}`, count) }));
        const bytes = Buffer.from(files.map(({ text }) => text).join(''));
        const chunks = Array.from({ length: Math.ceil(bytes.length / chunk) }, (_, at) =>
          bytes.subarray(at * chunk, (at + 1) * chunk),
        );

        const { kept, leftOut } = await fitPatch(chunks, room, () => false);

        const whole = files.filter(({ path }) => !leftOut.includes(path));
        assert.equal(String(kept), whole.map(({ text }) => text).join(''));
        assert.ok(kept.length <= room);
        assert.equal(leftOut.length === 0, bytes.length <= room);
      },
    ),
    { seed: 21 },
  );
});

test('a lockfile gives way before a larger file that a person would read', async () => {
  const patch = Buffer.from(patchOf('yarn.lock', 10) + patchOf('a.js', 20));
  assert.deepEqual((await fitPatch([patch], 400, (path) => path === 'yarn.lock')).leftOut, ['yarn.lock']);
});

test("a runner's output keeps failures, skips and totals", () => {
  const kept = ['not ok 2 - b', '  ---', '  error: wrong', '  ...', 'ok 3 - c # SKIP', '# pass 1'];
  const output = ['ok 1 - a', '  ---', '  duration_ms: 1', '  ...', '  ✓ d', ...kept];
  assert.equal(withoutPassingTests(output.join('\n')), kept.join('\n'));
});
