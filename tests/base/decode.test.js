import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decodeText } from '../../dist/src/base/text/decode.js';

const TEXT = '# Café “plan”\n- one\n';
const FORMS = {
  'UTF-8': Buffer.from(TEXT),
  'UTF-8 with a BOM': Buffer.from(`\uFEFF${TEXT}`),
  CRLF: Buffer.from(TEXT.replaceAll('\n', '\r\n')),
  CR: Buffer.from(TEXT.replaceAll('\n', '\r')),
  'UTF-16LE': Buffer.from(TEXT, 'utf16le'),
  'UTF-16LE with a BOM': Buffer.from(`\uFEFF${TEXT}`, 'utf16le'),
  'UTF-16BE': Buffer.from(TEXT, 'utf16le').swap16(),
  'UTF-16BE with a BOM': Buffer.from(`\uFEFF${TEXT}`, 'utf16le').swap16(),
  'Windows-1252': Buffer.from('# Caf\xe9 \x93plan\x94\n- one\n', 'latin1'),
  'a stray NUL': Buffer.from(TEXT.replace('one', 'o\0ne')),
};

for (const [name, bytes] of Object.entries(FORMS)) {
  test(`the same text comes from ${name}`, () => assert.equal(decodeText(bytes, 'a.md'), TEXT));
}

test('one damaged byte does not garble the rest of a UTF-8 file', () => {
  assert.equal(decodeText(Buffer.concat([Buffer.from('a → é '), Buffer.of(0xe9)]), 'a.md'), 'a → é \uFFFD');
});

test('a very short file is read too', () => {
  assert.equal(decodeText(Buffer.from('{}', 'utf16le'), 'improve.json'), '{}');
  assert.equal(decodeText(Buffer.from('5 \x80', 'latin1'), 'a.md'), '5 €');
});

test('a binary file is refused by name', () => {
  for (const bytes of [
    Buffer.from('89504e470d0a1a0a0000000d49484452000000100000001008060000', 'hex'),
    Buffer.alloc(64),
  ]) {
    assert.throws(() => decodeText(bytes, 'logo.md'), { name: 'Refusal', message: /logo\.md is a binary file/ });
  }
});
