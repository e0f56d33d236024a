import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import fc from 'fast-check';
import { fingerprintOf, withoutValues } from '../../dist/src/base/fingerprints.js';
import { secretValues, valuesToConceal } from '../../dist/src/base/known-secrets.js';
import { safeText } from '../../dist/src/base/safe-text.js';
import { secretsInFile } from '../../dist/src/base/secret-files.js';
import { copyIncludedFiles } from '../../dist/src/system/git/included.js';
import { Home } from '../../dist/src/system/store/home.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { openScratchRepository } from '../support/repository.js';

const WORD = 'private-platypus';
const GENERATED = 'k7Qz9w2Lp4Xv8Rt1Nb6M';
const QUICK = { seed: 19, numRuns: 300 };

const credentialsIn = (path, text) =>
  secretsInFile(path, text).flatMap(({ value, isCredential }) => (isCredential ? value : []));

test('a secret is found however its file spells it', () => {
  const forms = [
    ['.env', `SMTP_PASSWORD=${WORD}`],
    ['.env', `  export SMTP_PASSWORD = ${WORD}  # rotated in May`],
    ['.env', `export DB_PASS=${WORD} DB_HOST=localhost`],
    ['.env', `# OLD_PASSWORD=${WORD}`],
    ['.env', `A_SECRET="${WORD}`],
    ['.env', `A_SECRET="first line of it\n${WORD}\n"\nPORT=1`],
    ['.env', `A_SECRET='it is #1, "quoted"' # a note`, 'it is #1, "quoted"'],
    ['.env', String.raw`A_SECRET="say \"friend\" now"`, 'say "friend" now'],
    ['.env', 'MAIL_PASSWORD=abcd efgh ijkl mnop', 'abcd efgh ijkl mnop'],
    ['.env', `DATABASE_URL=postgres://app:${WORD}@db/app`],
    ['.env', 'DATABASE_URL=postgres://app:private%40platypus@db/app', 'private@platypus'],
    ['.env', `CONNECTION="Server=db;Password=${WORD};Encrypt=true"`],
    ['.env', `APP_KEYS=${GENERATED},${GENERATED}b`, GENERATED],
    ['.env', `OPENAI=sk-${GENERATED}`, `sk-${GENERATED}`],
    ['.env', `WEBHOOK=https://chat.test/hooks/${GENERATED}`, `https://chat.test/hooks/${GENERATED}`],
    ['.npmrc', `//registry.test/:_authToken=${WORD}\nalways-auth=true`],
    ['.netrc', `machine api.test login me password ${WORD}`],
    ['local.json', `{"mail":{"host":"mail.test","clientSecret":"${WORD}"}}`],
    ['local.json', `{ "apiKeys": [\n"${GENERATED}"\n] }`, GENERATED],
    ['auth.json', `{"github-oauth": {"github.com": "${GENERATED}"}}`, GENERATED],
    ['database.yml', `production:\n  password: ${WORD} # live\n  host: db`],
    ['database.yml', `production:\n  password: >-\n    ${WORD}\n  host: db`],
    ['database.yml', `tokens:\n  - ${GENERATED}\nhost: db`, GENERATED],
    ['compose.override.yml', `environment:\n  - DB_PASSWORD=${WORD}`],
    ['credentials.toml', `[registry]\ntoken = """\n${WORD}"""`],
    ['settings.xml', `<server><password>${WORD}</password></server>`],
    ['local_settings.py', `DATABASES = {'default': {'PASSWORD': '${WORD}'}}`],
    ['config/master.key', `${GENERATED}\n`, GENERATED],
  ];
  const missed = forms.filter(([path, text, value = WORD]) => !credentialsIn(path, text).includes(value));

  assert.deepEqual(missed, []);
});

test('a private key is known line by line, without the lines that others share', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const body = pem.split('\n').slice(1, -2);
  const account = JSON.stringify({ type: 'service_account', private_key: pem }, null, 2);

  assert.deepEqual(credentialsIn('certs/dev.pem', pem), body);
  assert.deepEqual([...new Set(credentialsIn('account.json', account))], body);
  assert.deepEqual([...new Set(credentialsIn('.env', `SIGNING_KEY="${pem}"`))], body);
  assert.ok(body.every((line) => secretValues({ env: { GOOGLE_CREDENTIALS: account } }).includes(line)));
});

test("an ordinary project's settings hold no credential", () => {
  const env = `
    # Token: ask a colleague for one
    AUTH_URL=http://localhost:3000/api/auth
    AUTH_PROVIDER=keycloak
    AUTH_DOMAIN=shop.firebaseapp.com
    CACHE_KEY=user_sessions
    TOKEN_EXPIRY=30minutes
    NEXT_PUBLIC_MAPS_KEY=${GENERATED}
    GOOGLE_APPLICATION_CREDENTIALS=./keys/account.json
    DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_development
    POSTGRES_USER=bookshop
    POSTGRES_PASSWORD=bookshop
    API_KEY=your-api-key-here
    JWT_SECRET=dev-secret-change-me
    MAIL_PASSWORD=\${SMTP_PASSWORD}
    REDIS_PASSWORD=
    REDIS_HOST=redis.internal`;

  assert.deepEqual(credentialsIn('.env', env), []);
  assert.deepEqual(credentialsIn('config.local.js', 'module.exports = { password: process.env.DB_PASSWORD };'), []);
  assert.deepEqual(credentialsIn('compose.yml', 'secrets:\n  - database_password\n'), []);
});

test('any generated password is found in any way of writing a line of .env', () => {
  const line = fc.record({
    password: fc.stringMatching(/^[A-Z][\w!@%^*+=/:?~-]{8,30}[0-9]$/),
    before: fc.constantFrom('', 'export ', '  ', 'A=1\n\n# A comment\n'),
    sign: fc.constantFrom('=', ' = ', ': '),
    quote: fc.constantFrom('', '"', "'", '`'),
    after: fc.constantFrom('', '\n', '  \nB="2"\n', ` # it's "new"\n`),
  });
  const isFound = ({ password, before, sign, quote, after }) =>
    credentialsIn('.env', `${before}DB_PASSWORD${sign}${quote}${password}${quote}${after}`).includes(password);

  fc.assert(fc.property(line, isFound), QUICK);
});

test('a stream loses its values wherever its chunks end', async () => {
  const values = ['pässword-one', 'another secret value'];
  const parts = fc.array(fc.constantFrom(...values, 'pässword-', 'another', ' ', '\n', 'ü'));
  const losesThem = async (chosen, size) => {
    const text = chosen.join('');
    const bytes = Buffer.from(text);
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    const expected = values.reduce((rest, value) => rest.replaceAll(value, '[redacted]'), text);
    assert.equal(String(await buffer(withoutValues(chunks, values.map(fingerprintOf)))), expected);
  };

  await fc.assert(fc.asyncProperty(parts, fc.integer({ min: 1, max: 50 }), losesThem), QUICK);
});

test('the files that .worktreeinclude lists are read as editors save them, and no others', async (t) => {
  const { root, folder, repository, write, commit } = await openScratchRepository(t);
  commit({
    '.gitignore': '.env*\n!.env.example\nnode_modules/\nunlisted.yml\n',
    '.worktreeinclude': '.env*\nnode_modules/\n',
    '.env.example': 'A_TOKEN=committed-value\n',
  });
  write({
    '.env': '\ufeffA_TOKEN=with-mark-and-crlf\r\nB=1\r\n',
    'api/.env': Buffer.from('\ufeffA_TOKEN=saved-as-utf-16\r\n', 'utf16le'),
    '../elsewhere': 'A_TOKEN=behind-a-link\n',
    'unlisted.yml': 'token: never-copied\n',
    'node_modules/sample/.env': 'A_TOKEN=a-librarys-sample\n',
  });
  symlinkSync(join(folder, 'elsewhere'), join(root, '.env.linked'));
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  symlinkSync(join(folder, 'pipe'), join(root, '.env.pipe'));

  assert.deepEqual(secretValues(repository).sort(), ['behind-a-link', 'saved-as-utf-16', 'with-mark-and-crlf']);

  write({ '.env': 'A_TOKEN=edited-just-now\n', '.env.new': 'A_TOKEN=made-just-now\n' });
  assert.equal(safeText(repository, 'edited-just-now'), '[redacted]');
  await copyIncludedFiles(repository, join(folder, 'copy'));
  assert.equal(safeText(repository, 'made-just-now'), '[redacted]');
});

test('a record remembers secrets without their values, and each keeps its place', async (t) => {
  const { root, folder, env, write, commit } = await openScratchRepository(t);
  const record = new RunRecord(new Home({ IMPROVE_HOME: join(folder, 'home') }), 'first');
  commit({ '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  write({ '.env': 'A_TOKEN=the-old-value\nB_TOKEN=the-same-value\n' });
  const first = valuesToConceal({ env: { ...env, C_TOKEN: 'from-the-shell' }, root, record });

  write({ '.env': 'A_TOKEN=the-new-value\nB_TOKEN=the-same-value\n' });
  const later = valuesToConceal({ env, root, record });
  rmSync(join(root, '.env'));
  const next = new RunRecord(record.home, 'second');
  next.takeOver(record, root);

  assert.equal(later.indexOf('the-same-value'), first.indexOf('the-same-value'));
  assert.equal(later.indexOf('the-new-value'), first.length);
  assert.equal(
    safeText({ env, root, record: next }, 'é from-the-shell, the-old-value, the-new-value, the-other-value'),
    'é [redacted], [redacted], [redacted], the-other-value',
  );
  assert.doesNotMatch(readFileSync(record.path('secret-prints.json'), 'utf8'), /-value|shell/);
});
