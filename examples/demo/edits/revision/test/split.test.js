const assert = require('node:assert/strict');
const { test } = require('node:test');
const { splitBill } = require('../src/split.js');

test('splits a bill without losing a cent', () => {
  assert.deepEqual(splitBill(10000, 3), [3334, 3333, 3333]);
});

test('refuses to split between nobody', () => {
  assert.throws(() => splitBill(9000, 0), RangeError);
});
