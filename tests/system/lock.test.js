import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { isAlive } from '../../dist/src/system/process/identity.js';
import { withSharedUse, withSoleUse } from '../../dist/src/system/process/lock.js';
import { latch } from '../support/lab.js';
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

test('sole use waits for those who share, and keeps new ones waiting', async (t) => {
  const path = join(folderFor(t), 'lock');
  const [order, first] = [[], latch()];
  const sharing = [
    withSharedUse(path, () => first.released.then(() => order.push('slow'))),
    withSharedUse(path, async () => order.push('quick')),
  ];
  await sharing[1];

  const sole = withSoleUse(path, async () => order.push('alone'));
  const late = withSharedUse(path, async () => order.push('late'));
  await sleep(50);
  first.release();

  await Promise.all([...sharing, sole, late]);
  assert.deepEqual(order, ['quick', 'slow', 'alone', 'late']);
});
