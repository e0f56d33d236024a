import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { isAlive } from '../../dist/src/system/process/identity.js';
import { folderFor } from '../support/scratch.js';

const LOCK = new URL('../../dist/src/system/process/lock.js', import.meta.url);

test('processes take turns, also when holders die holding the lock', async (t) => {
  const cwd = folderFor(t);
  writeFileSync(join(cwd, 'count'), '0');
  const script = `
    import fs from 'node:fs';
    const { withLock } = await import('${LOCK}');
    for (let turn = 1; turn <= 10; turn++) await withLock('lock', async () => {
      const count = Number(fs.readFileSync('count'));
      await new Promise((resolve) => setTimeout(resolve, 2));
      fs.writeFileSync('count', String(count + 1));
      if (turn === 10) process.kill(process.pid, 'SIGKILL');
    });`;

  await Promise.all(
    Array.from({ length: 5 }, () => execa('node', ['--input-type=module', '-e', script], { cwd, reject: false })),
  );

  assert.equal(readFileSync(join(cwd, 'count'), 'utf8'), '50');
});

test('a reused process id is not the process that was recorded', () => {
  assert.equal(isAlive({ pid: process.pid, born: 'before-the-reboot' }), false);
});
