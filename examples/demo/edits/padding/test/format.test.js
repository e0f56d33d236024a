const assert = require('node:assert/strict');
const { test } = require('node:test');
const { formatCents } = require('../src/format.js');

test('formats cents as an amount', () => {
  assert.equal(formatCents(1250), '12.50');
  assert.equal(formatCents(105), '1.05');
});
