// Passes that run at the same time must not fail a sound change, or prove an idle one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { openLab } from '../support/lab.js';
import { needs } from '../support/needs.js';
import { FIX, planOf, works } from '../support/plays.js';

const testOf = (n, doubled) => `require('node:assert').equal(require('../src/double.js').double(${n}), ${doubled});`;
const CHANGES = {
  '001': works(FIX, `echo "${testOf(5, 10)}" >> tests/double.test.js`),
  '002': works('echo // >> src/double.js', `echo "${testOf(2, 4)}" >> tests/double.test.js`),
};

/** Runs the sound and the idle change at once, and gives what was said of each. */
async function runBoth(t, suite, settings = {}) {
  const lab = await openLab(t, { roles: { executor: (turn) => CHANGES[planOf(turn)] } });
  lab.write('tests/double.test.js', `${testOf(2, 4)}\n`);
  lab.write('suite.sh', `set -e\n${suite}\nnode tests/double.test.js\n`);
  lab.commit();
  lab.config(settings);
  const run = (id) =>
    lab.run({ plans: [lab.plan({ id, scope: ['src/', 'tests/'], done: ['`sh suite.sh` exits 0'] })] });
  const runs = await Promise.all(Object.keys(CHANGES).map(run));
  return runs.map(({ outcome, rounds, proof }) => [outcome, rounds.length, proof.proven, proof.oldTests]);
}

const AS_IF_ALONE = [
  ['APPROVE', 1, true, 'pass'],
  ['APPROVE', 1, false, 'pass'],
];

test('a suite that fills two cores, holds a fixed port and counts in a service', needs('redis-server'), async (t) => {
  const busy = 'node -e "for (const end = Date.now() + 1000; Date.now() < end; );"';
  const listens = 'node -e "net.createServer().listen(47311).unref(); setTimeout(() => {}, 1500)"';
  const counts = 'test "$(redis-cli -u "$REDIS_URL" incr visits)" = 1';
  const cache = {
    run: 'redis-server --port $PORT --bind 127.0.0.1 --dir "$DATA"',
    env: { REDIS_URL: 'redis://127.0.0.1:$PORT' },
  };

  const said = await runBoth(t, `${busy} & ${busy} &\n${listens}\n${counts}\nwait`, { services: { cache } });

  assert.deepEqual(said, AS_IF_ALONE);
});

test('a suite that times out whenever another runs beside it', async (t) => {
  const running = new Set();
  const server = createServer(async (_, response) => {
    const visit = { hadCompany: false };
    running.add(visit);
    if (running.size > 1) for (const one of running) one.hadCompany = true;
    await sleep(2000);
    running.delete(visit);
    response.writeHead(visit.hadCompany ? 504 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();

  const said = await runBoth(t, `curl -sf http://127.0.0.1:${port} || { echo 'The test timed out.'; exit 1; }`, {
    allow: { hosts: [`localhost:${port}`] },
  });

  assert.deepEqual(
    said.map(([outcome, rounds, , oldTests]) => [outcome, rounds, oldTests]),
    [
      ['APPROVE', 1, 'pass'],
      ['APPROVE', 1, 'pass'],
    ],
  );
  assert.equal(said[1][2], false, 'the idle change is not proven');
});
