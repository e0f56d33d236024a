import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findSecrets, redact } from '../../dist/src/base/secrets.js';

/** Made here, so that no scanner takes this file for a leak. */
const filler = (length) => 'k7Qz9'.repeat(length).slice(0, length);
const armour = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

const SECRETS = [
  ['AWS access key', '', `AKIA${filler(16).toUpperCase()}`, ''],
  ['GitHub token', 'use ', `ghp_${filler(36)}`, '.'],
  ['API key', 'key "', `sk-proj-${filler(40)}`, '"'],
  ['Stripe key', '', `sk_live_${filler(24)}`, ''],
  ['JSON Web Token', '', `eyJ${filler(12)}.eyJ${filler(20)}.${filler(20)}`, ''],
  ['password in a URL', 'postgres://app:', filler(9), '@db/main'],
  ['authorization header', 'Authorization: Bearer ', filler(30), ''],
  ['assigned secret', 'DB_PASSWORD="', filler(16), '"'],
  ['private key', '', `${armour('BEGIN')}\n${filler(64)}\n${filler(8)}\n${armour('END')}`, '\nafter'],
];

for (const [type, before, secret, after] of SECRETS) {
  test(`found and redacted: ${type}`, () => {
    const text = `first\n${before}${secret}${after}`;
    assert.deepEqual(findSecrets(text), [{ type, line: 2 }]);
    assert.equal(redact(text), `first\n${before}[redacted]${after}`);
  });
}

test('git ids, nonces, placeholders and ordinary code are left alone', () => {
  const text = [
    `tree ${'3fa9'.repeat(10)}`,
    `Review nonce: ${'b41c'.repeat(8)}`,
    'const token = createSha256Token(user);',
    'password: process.env.DB_PASSWORD',
    'API_KEY=your-key-123-goes-456',
    'postgres://user:password@localhost and redis://:$PASS@cache',
    'postgres://invoices:invoices@localhost:5433/invoices_test and mysql://app:CHANGEME@127.0.0.1/app',
    'class="sk-folding-cube-animation" in task-1234567890-abcdefghijk',
    `if (pem.startsWith('${armour('BEGIN')}')) return;`,
  ].join('\n');
  assert.deepEqual([findSecrets(text), redact(text)], [[], text]);
});

test('known values are redacted wherever they stand, unless too short to mean anything', () => {
  assert.equal(
    redact('a p.ss(word) 1 p.ss(word)-2', ['p.ss(word)', 'p.ss(word)-2', '1', '']),
    'a [redacted] 1 [redacted]',
  );
});
