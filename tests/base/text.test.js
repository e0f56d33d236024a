import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { findQuote } from '../../dist/src/base/text/find-quote.js';
import { StoredText } from '../../dist/src/base/text/stored-text.js';
import { table } from '../../dist/src/cli/render/format.js';

test('a short quote counts only where it is the only one', () => {
  const text = 'if (a) one();\nelse two();\nif (b) three();\nelse four();\n';

  assert.deepEqual(
    ['two()', 'else', '}', 'else  four();'].map((quote) => findQuote(text, quote)?.line),
    [2, undefined, undefined, 4],
  );
});

test('a stored text that is not edited keeps every byte', () => {
  const encodings = {
    utf8: (text) => Buffer.from(text),
    damaged: (text) => Buffer.concat([Buffer.from(text), Buffer.of(0xe9, 0x81)]),
    little: (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    big: (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  };
  const text = fc
    .array(fc.constantFrom('a line', 'é→计', '\n', '\r\n', '\r'))
    .map((parts) => `# Title${parts.join('')}`);

  fc.assert(
    fc.property(text, fc.constantFrom(...Object.values(encodings)), (written, encode) => {
      assert.deepEqual(new StoredText(encode(written)).toBytes(), encode(written));
    }),
    { seed: 7 },
  );
});

test("a table's columns line up in a terminal, whatever the script", () => {
  assert.deepEqual(
    table([
      ['计划', 'a'],
      ['e\u0301', 'b'],
      ['🚀', 'c'],
    ]),
    ['计划  a', 'e\u0301     b', '🚀    c'],
  );
});
