import assert from 'node:assert/strict';
import { test } from 'node:test';
import { errorsOf, fence, planWith } from './support.js';

const CONTRACT = '- **Improve contract**: `1.0.0-codex.17`';
const VALID = {
  version: 1,
  launcher: ['nix', 'develop', '-c'],
  probes: [{ argv: ['go', 'version'], timeoutSeconds: 5 }],
};
const block = (json) => fence('json codex-improve-environment', json);
const declared = (changes) => `${CONTRACT}\n\n${block(JSON.stringify({ ...VALID, ...changes }))}`;

test('the block gives the launcher, the probes and the cache scope', () => {
  const plan = planWith({ Status: declared({ cache: { xdgScope: 'worktree' } }) });
  assert.deepEqual(plan.environment, { launcher: VALID.launcher, probes: VALID.probes, cacheScope: 'worktree' });
  assert.deepEqual(errorsOf(plan), []);
});

const REFUSALS = [
  [/"version" must be 1/, 8, declared({ version: 2 })],
  [/"launcher" must be a list/, 8, declared({ launcher: [] })],
  [/"launcher" must have at most 32/, 8, declared({ launcher: Array(33).fill('env') })],
  [/"probes" must be a list/, 8, declared({ probes: undefined })],
  [/"timeoutSeconds"/, 8, declared({ probes: [{ argv: ['go'], timeoutSeconds: 3601 }] })],
  [/"xdgScope"/, 8, declared({ cache: { xdgScope: 'global' } })],
  [/"shell" is not one of/, 8, declared({ shell: 'fish' })],
  [/16 KiB/, 7, declared({ launcher: ['x'.repeat(17_000)] })],
  [/"version" is given twice/, 10, `${CONTRACT}\n\n${block('{\n"version": 1,\n"version": 1\n}')}`],
  [/not strict JSON/, 8, `${CONTRACT}\n\n${block('{"version": 1,}')}`],
  [/"1.0.0-codex.16" is not supported/, 5, declared({}).replace('.17', '.16')],
  [/no environment/, 5, CONTRACT],
  [/needs its contract/, 5, block('{}')],
  [/second environment block/, 10, `${declared({})}\n${block('{}')}`],
];

for (const [cause, line, Status] of REFUSALS) {
  test(`refused: ${cause.source}`, () => {
    const errors = errorsOf(planWith({ Status }));
    assert.deepEqual(
      errors.map((error) => error.line),
      [line],
    );
    assert.match(errors[0].message, cause);
  });
}
