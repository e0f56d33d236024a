import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { portableEnvironment, withheldNames } from '../../dist/src/base/environment.js';
import { safeName } from '../../dist/src/base/ids.js';
import { secretValues } from '../../dist/src/base/known-secrets.js';
import { Home } from '../../dist/src/system/store/home.js';
import { listStatuses, RunRecord } from '../../dist/src/system/store/records.js';
import { resolveSettings } from '../../dist/src/system/store/settings.js';
import { folderFor } from '../support/scratch.js';

function resolver(t) {
  const root = folderFor(t);
  mkdirSync(join(root, 'improve'));
  return (repository, { user = '{}', env } = {}) => {
    writeFileSync(join(root, 'improve.json'), repository);
    writeFileSync(join(root, 'improve/improve.json'), user);
    return resolveSettings(root, { XDG_CONFIG_HOME: root, ...env });
  };
}

test("the environment, then the repository's file, then the user's, then the defaults", (t) => {
  const user = JSON.stringify({
    lanes: { deep: { model: 'mine', effort: 'low' } },
    critic: { model: 'judge' },
    network: false,
    gates: ['a'],
  });
  const repository = JSON.stringify({ lanes: { deep: { model: 'ours' } }, gates: ['b'] });

  const { lanes, critic, network, gates, nice } = resolver(t)(repository, {
    user,
    env: { CODEX_CRITIC_EFFORT: 'max', CODEX_MODEL: '' },
  });

  assert.deepEqual([lanes.deep, lanes.economy.model], [{ model: 'ours', effort: 'low' }, 'gpt-5.6-luna']);
  assert.deepEqual([critic, network, gates, nice], [{ model: 'judge', effort: 'max' }, false, ['b'], 10]);
});

test('improve.json means the same however it was saved', (t) => {
  const resolve = resolver(t);
  const text =
    '{\n  "setup": ["npm ci"],\n  "passEnv": ["NPM_TOKEN"],\n  "lanes": { "deep": { "effort": "low" } }\n}\n';
  const forms = [
    `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    Buffer.from(`\uFEFF${text}`, 'utf16le'),
    text.replace('setup', 'Setup').replace('passEnv', 'PASSENV').replace('deep', 'Deep').replace('low', 'LOW'),
    text.replace('{\n', '{ // for fresh checkouts\n').replace('} }', '} },'),
  ];
  for (const form of forms) assert.deepEqual(resolve(form), resolve(text));
});

test('a wrong setting is refused with its name and what came', (t) => {
  const resolve = resolver(t);
  assert.throws(() => resolve('{"gate": []}'), /improve\.json.*"gate"/);
  assert.throws(() => resolve('{"setup": "npm ci"}'), /setup: .*array.*got "npm ci"/);
  assert.throws(() => resolve('{"setup": [], "Setup": []}'), /setup.*twice/i);
  assert.throws(() => resolve('{"plans": "../elsewhere"}'), /inside the repository/);
  assert.throws(() => resolve('{\n"gates": []\n"setup": []}'), /improve\.json:3 is not valid JSON/);
  assert.throws(() => resolve('['.repeat(100_000)), /improve\.json/);
  assert.throws(() => resolve('{}', { env: { CODEX_NICE: '-5' } }), /CODEX_NICE.*0 to 19/);
  assert.throws(() => resolve('{}', { env: { CODEX_MODEL: '--oss' } }), /CODEX_MODEL/);
});

test('secrets are told from their look-alikes', () => {
  const secret = {
    GH_TOKEN: 'aaaaaaaaaa',
    AWS_SECRET_ACCESS_KEY: 'bbbbbbbbbb',
    PGPASSWORD: 'short',
    DB: 'pg://me:cccccccccc@db/x',
  };
  const innocent = {
    KEYBOARD: 'us',
    TOKENIZERS_PARALLELISM: 'false',
    GIT_AUTHOR_NAME: 'A',
    GIT_CONFIG_KEY_0: 'core.editor',
    PWD: '/a/b',
  };
  const env = { ...secret, ...innocent, SSH_AUTH_SOCK: '/run/user/agent', TEMPORAL_ADDRESS: 'x:1' };

  assert.deepEqual(withheldNames(env, ['GH_TOKEN']), [
    'AWS_SECRET_ACCESS_KEY',
    'PGPASSWORD',
    'DB',
    'SSH_AUTH_SOCK',
    'TEMPORAL_ADDRESS',
  ]);
  assert.deepEqual(secretValues({ env }), ['aaaaaaaaaa', 'bbbbbbbbbb', secret.DB, 'cccccccccc']);
  assert.deepEqual(secretValues({ env: { DB: 'pg://invoices:invoices@db/x' } }), ['pg://invoices:invoices@db/x']);
  assert.deepEqual(portableEnvironment({ PATH: '.:/usr/bin::node_modules/.bin', GIT_DIR: '.git' }), {
    PATH: '/usr/bin',
  });
});

test('any id gives one safe folder name, and different ids different ones', () => {
  const ids = ['../../etc', 'A b', 'a b', 'a-b', '-x', 'nightly-2026-01-01T03:00:00Z', '', 'x'.repeat(999)];
  for (const id of ids) assert.match(safeName(id), /^[a-z0-9][a-z0-9_-]{0,99}$/);
  assert.equal(new Set(ids.map(safeName)).size, ids.length);
});

test('a late status never replaces a newer one, and a record from the future hides no other', (t) => {
  const home = new Home({ IMPROVE_HOME: folderFor(t) });
  const record = new RunRecord(home, 'one');
  for (const revision of [2, 1]) record.save({ format: 1, id: 'one', phase: 'finished', revision });
  new RunRecord(home, 'two').save({ format: 99, id: 'two', phase: 'finished', revision: 0 });

  assert.deepEqual(
    listStatuses(home).map(({ id, revision }) => [id, revision]),
    [['one', 2]],
  );
  assert.throws(() => new RunRecord(home, 'two').status(), /newer Improve/);
});

test('a model that was set for one agent is not given to the other', (t) => {
  const user = JSON.stringify({
    lanes: { deep: { model: 'mine', effort: 'ultra' } },
    critic: { agent: 'claude', model: 'haiku' },
  });
  const resolve = (env) => resolver(t)('{ "Lanes": { "deep": { "Agent": "Claude" } } }', { user, env });

  const { lanes, critic } = resolve({ CODEX_MODEL: 'theirs' });
  const chosen = resolve({ CODEX_MODEL: 'theirs', IMPROVE_MODEL: 'named', IMPROVE_CRITIC_AGENT: 'codex' });

  assert.deepEqual(
    [lanes.deep, lanes.standard.model, critic.model],
    [{ agent: 'claude', model: 'opus', effort: 'xhigh' }, 'theirs', 'haiku'],
  );
  assert.deepEqual([chosen.lanes.standard.model, chosen.critic], ['named', { model: 'gpt-5.6-sol', effort: 'high' }]);
});
