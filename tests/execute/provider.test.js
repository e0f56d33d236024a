import assert from 'node:assert/strict';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { findProgram } from '../../dist/src/base/programs.js';
import { assertFields, openLab } from '../support/lab.js';
import { approves, FIX, works } from '../support/plays.js';

const refuses = (status, message, ...commands) => ({ commands, http: [status, { error: { message } }] });

test('a refusal waits for a person, in any words, and never uses up the recovery', async (t) => {
  const plays = [
    refuses(400, 'Accounts of this kind are resting today.'),
    refuses(403, 'Blocked by the proxy.'),
    refuses(400, 'Your workspace has reached its spend limit.', FIX),
    refuses(400, 'Something else, after some work.', 'true'),
    works(),
  ];
  const critic = ({ model }) => (model === 'gpt-other' ? approves() : refuses(400, 'That model is withdrawn.'));
  const lab = await openLab(t, { roles: { executor: ({ number }) => plays[number - 1], critic } });
  lab.plan();
  const goOn = async (options) => lab.settle(await lab.improve.continue(undefined, options));
  const refused = { phase: 'waiting', reason: 'provider_refused', retryAt: null };

  assert.match(
    assertFields(await lab.run({ unattended: true }), refused).detail,
    /^The executor was refused: Accounts of this kind are resting today\.$/,
  );
  assertFields(await goOn(), refused);
  assertFields(await goOn(), refused);
  const inReview = assertFields(await goOn(), refused);
  assert.match(inReview.warnings.join(), /Something else.*recovered, as --unattended allows once/);

  lab.config({ critic: { model: 'gpt-other' } });
  assertFields(await goOn(), refused);
  assertFields(await goOn({ refreshEnv: true }), { outcome: 'APPROVE' });
  assert.deepEqual([lab.turns('executor').length, lab.turns('advisor').length], [5, 1]);
});

test('preflight and doctor turn down a Codex that could not take a turn, and name successors', async (t) => {
  const lab = await openLab(t);
  lab.plan();
  const real = findProgram('codex', lab.env);
  const wrapped = (name, script) => {
    const file = lab.write(`../${name}/codex`, `#!/bin/sh\n${script}\nexec '${real}' "$@"\n`, 0o755);
    return { env: { PATH: [dirname(file), lab.env.PATH].join(delimiter) } };
  };
  const old = wrapped('old', '[ "$1" = --version ] && { echo codex-cli 0.140.0; exit; }');
  const changed = wrapped('changed', `[ "$1" = exec ] && { shift; exec '${real}' exec --flag-that-is-gone "$@"; }`);

  assert.match((await lab.cli(['doctor'], old)).stdout, /✗ codex .*0.140.0 is too old.*npm install/);
  const { json } = await lab.cli(['execute', '001', '--json'], changed);
  assertFields(json, { reason: 'environment_preflight_failed' });
  assert.match(json.detail, /does not accept a turn's flags.*flag-that-is-gone/);
  assert.equal(lab.turns().length, 0);
  await lab.improve.cancel(json.id);

  const legacy = /legacy: gpt-5.6-sol \(its successor is gpt-[^5]/;
  assert.match((await lab.cli(['doctor'])).stdout, legacy);
  assert.match((await lab.run()).warnings.join(), legacy);
  await lab.improve.init({ run: false });
  assert.match((await lab.cli(['doctor'])).stdout, /✓ models/);
});

test("the provider's own compaction is counted", async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works() } });
  const config = join(lab.env.CODEX_HOME, 'config.toml');
  // Codex leaves compaction to a provider of this name, and here needs it before the revision.
  lab.write(
    config,
    `model_auto_compact_token_limit = 500\n${lab.read(config).replace('name = "scripted"', 'name = "OpenAI"')}`,
  );
  lab.plan();

  const { usage } = await lab.run();

  assert.deepEqual([lab.turns().length, lab.model.responses(), usage.inputTokens], [2, 3, 3000]);
});
