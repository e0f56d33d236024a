import assert from 'node:assert/strict';
import { test } from 'node:test';
import { complaintsOf } from '../../dist/src/plan/gates/unworkable.js';

test("ripgrep's complaint of one of git's pathspecs is bad usage, with or without its name in front", () => {
  const usageIn = (command, stderr) =>
    complaintsOf({ command, expect: { kind: 'nothing' } }, stderr, { has: () => true, tracks: () => true }).usage;
  const complaint = ':!docs: No such file or directory (os error 2)';

  for (const line of [complaint, `rg: ${complaint}`]) assert.equal(usageIn("rg -l old -- ':!docs'", line), line);
  assert.equal(usageIn('cargo test', complaint), null);
});
