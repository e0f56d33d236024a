import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { assertFields, BIN, eventually, latch, openLab, processExists } from '../support/lab.js';
import { FIX, PLAN, works } from '../support/plays.js';
import { processesIn, serversOf } from '../support/temporal.js';
import { assertUnharmed, openCrashLab } from './scenario.js';

const stateOf = (lab) => JSON.parse(lab.read(join(lab.env.IMPROVE_HOME, 'server/state.json')));

test('ten commands on a cold home start one server and one run, which outlasts a sleep past every timeout', async (t) => {
  const { released, release } = latch();
  const lab = await openCrashLab(t, { holdExecutor: () => released });

  const results = await Promise.all(Array.from({ length: 10 }, () => lab.cli(['execute', PLAN, '--detach', '--json'])));

  assert.deepEqual(
    results.map(({ code }) => code),
    Array(10).fill(0),
  );
  assert.equal(new Set(results.map(({ json }) => json.id)).size, 1);
  assert.equal(serversOf(lab).length, 1);

  await eventually('the executor', () => lab.turns().length);
  const { temporal, worker } = stateOf(lab);
  for (const { pid } of [temporal, worker]) process.kill(pid, 'SIGSTOP');
  await sleep(12_000);
  for (const { pid } of [temporal, worker]) process.kill(pid, 'SIGCONT');
  await sleep(2000);
  release();

  await assertUnharmed(lab, await lab.settle(results[0].json));
});

test('after a reboot the work is kept and recover goes on in the same thread; Ctrl-C only detaches', async (t) => {
  const sleeper = `sleep 300.${process.pid}`;
  const lab = await openLab(t, {
    ownHome: true,
    roles: { executor: ({ number }) => (number === 1 ? works(FIX, sleeper) : works()) },
  });
  lab.plan();
  const cli = execa(process.execPath, [BIN, 'execute', PLAN], {
    cwd: lab.repo,
    env: lab.env,
    extendEnv: false,
    reject: false,
  });
  await eventually('the command', () => processExists(sleeper));
  cli.kill('SIGINT');
  const { exitCode, stdout } = await cli;
  assert.deepEqual([exitCode, processExists(sleeper)], [130, true]);
  const [, id] = /improve watch (\S+)/.exec(stdout);

  const { folder } = (await lab.improve.logs(id)).find(({ label }) => label === 'executor');
  const { supervisor, server, worker } = stateOf(lab);
  const [{ runner }, group] = ['claim.json', 'group.json'].map((name) => JSON.parse(lab.read(join(folder, name))));
  for (const pid of [supervisor.pid, -server.pid, worker.pid, runner.pid, -group.pid]) process.kill(pid, 'SIGKILL');
  await eventually('status to notice', async () => /improve up/.test((await lab.improve.status(id)).stalled));

  const run = assertFields(await lab.improve.follow(id), { outcome: 'INCONCLUSIVE', reason: 'executor_failed' });
  assert.equal(lab.turns().length, 1);
  assertFields(await lab.move(run, 'recover'), { outcome: 'APPROVE' });
  assert.equal(new Set(lab.turns('executor').map(({ thread }) => thread)).size, 1);
});

for (const namespaces of ['on', 'off']) {
  test(`whichever process is killed, one server comes back on the same ports (namespaces ${namespaces})`, async (t) => {
    const lab = await openLab(t, { ownHome: true, env: { IMPROVE_NAMESPACES: namespaces } });
    const { address, ui } = await lab.improve.up();
    const isAnswering = async () => (await fetch(`${ui}/api/v1/namespaces`)).ok;
    const size = processesIn(stateOf(lab).server.pid).length;

    for (let victim = 0; victim <= size; victim++) {
      const { server, supervisor } = stateOf(lab);
      const pid = [...processesIn(server.pid), supervisor.pid][victim];
      process.kill(pid, 'SIGKILL');
      if (pid === supervisor.pid) {
        assert.ok(await isAnswering(), 'the server outlives its supervisor');
        await lab.improve.up();
      }

      await eventually('the old group to end', () => processesIn(server.pid).length === 0);
      const again = assertFields(await lab.improve.up(), { address, ui });
      assert.deepEqual(serversOf(lab), [again.serverPid]);
      await eventually('the web UI', isAnswering);
    }
    const last = stateOf(lab).server.pid;
    await lab.improve.down();
    await eventually('the last group to end', () => processesIn(last).length === 0);
  });
}

test('a server that cannot start is reported with its last words', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const broken = lab.write('../temporal', '#!/bin/sh\necho "the database is from the future" >&2; exit 1\n', 0o755);

  const { code, stderr } = await lab.cli(['up'], { env: { IMPROVE_TEMPORAL_BIN: broken } });

  assert.equal(code, 2);
  assert.match(stderr, /server does not start: .*from the future/);
  assert.equal((await lab.cli(['up'])).code, 0);
});
