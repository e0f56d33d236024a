import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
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
