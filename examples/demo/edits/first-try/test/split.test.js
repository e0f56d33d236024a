const assert = require('node:assert/strict');
const { test } = require('node:test');
const { splitBill } = require('../src/split.js');

test('splits a bill between at least one person', () => {
  assert.deepEqual(splitBill(9000, 3), [3000, 3000, 3000]);
  assert.throws(() => splitBill(9000, 0), RangeError);
});
