import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildInfo } from '../../dist/src/base/package.js';
import { freePort } from '../../dist/src/system/process/ports.js';
import { readState } from '../../dist/src/system/server/state.js';
import { FAR_OFF, fire, planFile, viewOf } from '../schedule/support.js';
import { assertFields, eventually, latch } from '../support/lab.js';
import { planOf, works } from '../support/plays.js';
import { openCluster, patiently } from './support.js';

test('two workers and a client share one server', async (t) => {
  const slow = latch();
  const executor = async (turn) => {
    if (['001', '002'].includes(planOf(turn))) await slow.released;
    return works(`touch ${planOf(turn)}.txt`);
  };
  const { lab, machine } = await openCluster(t, { roles: { executor } });
  for (const [id, needs] of [['001'], ['002'], ['003', '001'], ['004'], ['005']]) {
    lab.plan({ id, needs, scope: [`${id}.txt`], done: [`\`test -f ${id}.txt\` exits 0`] });
  }
  const workers = [machine('one'), machine('two')];
  const client = machine('client');
  await Promise.all(workers.map(({ improve }) => improve.up()));
  const workerOf = ({ host }) => workers.find(({ home }) => home.host() === host);
  const holders = ({ id }) => [...workers, client].filter(({ home }) => existsSync(home.path('runs', id)));
  const settle = ({ id }) => client.improve.follow(id, patiently());
  let first;
  let second;

  await t.test('runs spread over both, and the same text attaches to its run', async () => {
    const args = ['execute', '../plans/001-task.md', '--hold', '--detach', '--json'];
    first = (await client.cli(args, { cwd: join(lab.repo, 'src') })).json;
    second = await client.improve.execute({ plans: ['002'], hold: true });

    assertFields(first, { kind: 'run', repository: lab.repo });
    assert.notEqual(first.host, second.host);
    assert.equal((await workerOf(second).improve.execute({ plans: ['001'], anywhere: true })).id, first.id);
    assert.equal(existsSync(client.home.path('server', 'state.json')), false, 'the client started no worker');
  });

  await t.test('a refusal reaches the client as exit 2', async () => {
    const refusals = [
      [['execute', '001', '/srv/elsewhere'], /No worker takes it.*\/srv\/elsewhere is not a repository/s],
      [['execute', '099'], /There is no plan 099/],
      [['execute', '004', '--setup', 'true'], /never travel through Temporal/],
      [['logs', first.id], new RegExp(`are on ${first.host}`)],
      [['status', `it's "odd"\\`], /There is no run/],
      [['status'], /has no namespace nobody/, { TEMPORAL_NAMESPACE: 'nobody' }],
    ];
    for (const [args, message, env] of refusals) {
      const { code, stderr } = await client.cli(args, { env });
      assert.match(stderr, message);
      assert.equal(code, 2, stderr);
    }
  });

  await t.test('a host that dies mid-turn makes its run wait visibly, and the other goes on', async () => {
    await eventually('both executors', () => lab.turns('executor').length === 2);
    await workerOf(first).improve.down();
    slow.release();

    const away = await client.improve.follow(first.id, patiently({ until: ({ stalled }) => stalled }));
    assertFields(away, { phase: 'executing', host: first.host });
    assert.match((await client.cli(['status', '001-'])).stdout, new RegExp(`Its host ${first.host} is away`));
    assertFields(await settle(second), { reason: 'held', host: second.host, stalled: null });
  });

  await t.test('with every worker away, a status is still read and a move is refused', async () => {
    await workerOf(second).improve.down();

    const [listed] = await Promise.all([
      client.improve.list(),
      assert.rejects(client.improve.move(second.id, 'approve'), { name: 'Refusal', message: /is away/ }),
    ]);

    assert.deepEqual(
      listed.map(({ id, phase, stalled }) => [id, phase, !!stalled]),
      [
        [second.id, 'waiting', true],
        [first.id, 'executing', true],
      ],
    );
  });

  await t.test('when the hosts are back, the client watches, approves and cancels', async () => {
    await Promise.all(workers.map(({ improve }) => improve.up()));

    assert.equal((await client.cli(['watch', first.id])).code, 3);
    const approved = await client.cli(['approve', '001', '--json']);
    const cancelled = await client.improve.cancel(second.id);

    assert.equal(approved.code, 0, approved.stdout);
    assert.equal(lab.git('rev-parse', first.branch), approved.json.checkpoint);
    assertFields(cancelled, { outcome: 'CANCELLED', host: second.host });
    assert.equal(lab.turns('executor').length, 2, 'no turn was paid for twice');
    for (const run of [first, second]) assert.deepEqual(holders(run), [workerOf(run)]);
  });

  await t.test('a batch stays together, on the host that has its dependency', async () => {
    const started = await client.improve.execute({ plans: ['003', '004'] });
    const seen = new Set();
    const onStatus = ({ runs }) => runs.map(({ outcome }) => seen.add(outcome));
    const batch = await client.improve.follow(started.id, patiently({ onStatus }));

    assertFields(batch, { outcome: 'APPROVE', host: first.host });
    assert.equal(seen.has('SKIPPED'), false);
    for (const run of batch.runs) assert.deepEqual(holders(run), [workerOf(first)]);
    assert.equal(batch.runs.find(({ plan }) => plan.id === '003').base, lab.git('rev-parse', first.branch));
  });

  await t.test('work goes to the one worker that has the repository, and a worker keeps its own', async () => {
    const copy = join(lab.root, 'copy');
    lab.commit();
    lab.git('clone', '-q', '.', copy);
    const [one, two] = workers;
    await two.improve.up([copy]);

    const shared = await one.improve.execute({ plans: ['005'], repository: copy, anywhere: true, hold: true });
    const own = await one.improve.execute({ plans: ['005'], hold: true });

    assert.deepEqual([holders(shared), holders(own)], [[two], [one]]);
    await Promise.all([shared, own].map(({ id }) => client.improve.cancel(id)));
  });
});

test('a team sees its hosts, schedules, logs and metrics, also when one host is killed', async (t) => {
  const { lab, machine } = await openCluster(t, {
    roles: { executor: (turn) => works(`echo x > ${planOf(turn)}.txt`) },
  });
  const [one, two] = [machine('one'), machine('two')];
  const metrics = `127.0.0.1:${await freePort([30_000, 32_000])}`;
  const stop = new AbortController();
  t.after(() => stop.abort());
  const service = one.cli(['worker', lab.repo, '--metrics', metrics], { cancelSignal: stop.signal, timeout: 0 });
  await two.improve.up();
  await eventually('the first worker', () => readState(one.home)?.worker?.ready);
  const checkOf = async ({ improve }, wanted) => (await improve.doctor()).find(({ name }) => name === wanted);
  const hostsLine = (...machines) =>
    machines
      .map(({ home }) => `${home.host()} (${buildInfo().version})`)
      .sort()
      .join(', ');
  let held;

  await t.test('each host sees every schedule, and whose it is', async () => {
    await one.improve.addSchedule({ name: 'first', cron: FAR_OFF, hold: true });
    await two.improve.addSchedule({ name: 'second', cron: FAR_OFF });
    const belongsToOne = { name: 'Refusal', message: new RegExp(`belongs to ${one.home.host()}`) };

    await assert.rejects(two.improve.addSchedule({ name: 'first', cron: FAR_OFF }), belongsToOne);
    await assert.rejects(two.improve.editSchedule({ name: 'first', jobs: 1 }), belongsToOne);
    for (const { improve } of [one, two]) {
      await eventually('both schedules', async () => (await improve.schedules()).length === 2);
      assertFields(await viewOf(improve, 'first'), { host: one.home.host(), trouble: null });
      assertFields(await viewOf(improve, 'second'), { host: two.home.host(), trouble: null });
    }
    assertFields(await checkOf(two, 'hosts'), { status: 'ok', detail: hostsLine(one, two) });
  });

  await t.test("a night runs on its own host, and the other sees the held run's change", async () => {
    planFile(lab, '001');

    const { last } = await fire(one.improve, 'first');

    [held] = (await one.improve.follow(last, patiently())).runs;
    assertFields(held, { reason: 'held', host: one.home.host() });
    assertFields(await viewOf(two.improve, 'first'), { last });
    assert.match((await two.cli(['status', held.id])).stdout, /1 file/);
    const served = await (await fetch(`http://${metrics}/metrics`)).text();
    assert.match(served, /^temporal_activity_execution_latency_count\{.*activity_type="openBatch".*\} 1$/m);
  });

  await t.test('a killed host has logged its work, is reported, and holds up no other', async () => {
    const { supervisor, worker } = readState(one.home);
    for (const { pid } of [supervisor, worker]) process.kill(pid, 'SIGKILL');

    const lines = (await service).stderr.split('\n').filter((line) => line.includes(`run ${held.id} in ${lab.repo}`));
    assert.equal(lines.length, 2, lines.join('\n'));
    assert.match(lines.join('\n'), /^\d{4}-\S+Z .*: started\n.*: waiting \w+ \(held\), [\d,]+ tokens$/);

    const cancelled = await two.cli(['cancel', held.id]);
    assert.match(cancelled.stdout, /cancellation is pending/);
    assert.equal(cancelled.code, 3);
    const own = await two.improve.execute({ plans: [planFile(lab, '002')] });
    assertFields(await two.improve.follow(own.id, patiently()), { outcome: 'APPROVE' });

    // Temporal goes on listing a dead worker for over a minute.
    await eventually('its absence', async () => (await viewOf(two.improve, 'first')).trouble, 180);
    assert.match(
      (await two.cli(['status'])).stdout,
      new RegExp(`^Needs you.*Its host ${one.home.host()} is away`, 's'),
    );
    assertFields(await checkOf(two, 'hosts'), { detail: hostsLine(two) });
    await two.improve.changeSchedule('first', 'remove');
    assert.equal(await viewOf(two.improve, 'first'), undefined);
  });
});
