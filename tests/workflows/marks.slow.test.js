import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { rootMessage } from '../../dist/src/base/errors.js';
import { Home } from '../../dist/src/system/store/home.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { isApprovedByAnother } from '../../dist/src/work/run/approval.js';
import { drafts } from '../planning/plays.js';
import { assertFields, eventually, openLab } from '../support/lab.js';
import { FIX, PLAN, works } from '../support/plays.js';
import { approveThroughThePort, temporalClient } from '../support/temporal.js';

const UNMARKED = /only the improve command starts or steers work/;

const recordOf = (lab, { id }) => new RunRecord(new Home(lab.env), id);
const accessIn = async (improve) => (await improve.doctor()).find(({ name }) => name === 'access').detail;

test('a bare approval accepts no launcher', async (t) => {
  const lab = await openLab(t, { roles: { planner: () => drafts({ launcher: ['env', 'A=1'] }) } });
  const { json: asking } = await lab.cli(['plan', 'Fix', 'double', '--ask', '--json']);

  const askingStill = await approveThroughThePort(t, lab, asking, { mark: '../status' });

  assertFields(askingStill, { reason: 'launcher_approval' });
  assert.match(askingStill.detail, /through Temporal's port does not count/);
  assert.equal(lab.git('ls-files', '--others'), '');
  const { plans } = await lab.move(askingStill, 'approve');
  assert.match(lab.read(plans[0].path), /A=1/);
});

test("the owner's approval of one wait is not that of the next, even with its mark", async (t) => {
  const lab = await openLab(t);
  lab.plan();
  const held = await lab.run({ hold: true });
  const record = recordOf(lab, held);
  lab.write(`${held.worktree}/stray.txt`, '');
  const failed = assertFields(await lab.move(held, 'approve'), { reason: 'checkpoint_failed' });
  assert.equal(isApprovedByAnother(record), false);
  lab.git('-C', held.worktree, 'clean', '-fq');
  const [mark] = readdirSync(record.path('marks')).map((name) => name.replace('.json', ''));

  assert.ok((await approveThroughThePort(t, lab, failed, { mark })).checkpoint);

  assert.equal(isApprovedByAnother(record), true);
});

test('of two approvals at once, the one that is taken is the one that counts', async (t) => {
  const lab = await openLab(t);
  lab.plan();
  const held = await lab.run({ hold: true });
  const handle = (await temporalClient(t, lab)).workflow.getHandle(held.id);

  await Promise.allSettled([
    lab.improve.move(held.id, 'approve', { message: 'owner' }),
    handle.signal('approve', 'port'),
  ]);

  const subject = lab.git('log', '-1', '--format=%s', (await handle.result()).checkpoint);
  assert.equal(isApprovedByAnother(recordOf(lab, held)), subject === 'port');
});

test("without a namespace, only the owner's command starts and steers work", async (t) => {
  const executor = (turn) => works(turn.prompt.includes('Task number 002') ? 'touch stray.txt' : FIX);
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  lab.plan();
  // Only the server does without: the runs' sandbox is not the subject.
  await lab.cli(['up'], { env: { IMPROVE_NAMESPACES: 'off', IMPROVE_TEMPORAL_OPEN: '' } });
  const client = await temporalClient(t, lab);
  const start = (type, workflowId, input) =>
    client.workflow.execute(type, { taskQueue: 'improve', workflowId, args: [{ repository: lab.repo, ...input }] });
  const refusalOf = (...args) => start(...args).catch(rootMessage);

  await t.test('a start', async () => {
    assert.match(await accessIn(lab.improve), /only the improve command/);
    for (const [type, input] of [['executePlan', { plan: PLAN }], ['executeBatch'], ['audit'], ['convergePlan']]) {
      assert.match(await refusalOf(type, type, input), UNMARKED);
    }
    assert.deepEqual(await lab.improve.list(), []);
  });

  await t.test('a move', async () => {
    const held = await lab.run({ hold: true });
    const handle = client.workflow.getHandle(held.id);

    await handle.signal('reject');
    assert.match(await handle.executeUpdate('approve', { args: [{ mark: 'guess' }] }).catch(rootMessage), UNMARKED);

    assertFields(await handle.query('status'), { reason: 'held', revision: held.revision });
    assert.ok((await lab.move(held, 'approve')).checkpoint);
  });

  await t.test('a repair', async () => {
    const blocked = await lab.run({ plans: [lab.plan({ id: '002' })] });
    await client.workflow.result(blocked.id);

    assert.match(await refusalOf('repairPlan', blocked.id), UNMARKED);

    lab.git('-C', blocked.worktree, 'clean', '-fq');
    lab.write(`${blocked.worktree}/src/double.js`, 'exports.double = (n) => n * 2;\n');
    assertFields(await lab.move(blocked, 'repair'), { outcome: 'APPROVE' });
  });

  await t.test("a schedule's firing", async () => {
    const firingOf = async (name) => (await lab.improve.list()).find(({ id }) => id.startsWith(`${name}-`));
    const viewOf = async (wanted) => (await lab.improve.schedules()).find(({ name }) => name === wanted);
    for (const name of ['mine', 'theirs']) await lab.improve.addSchedule({ name, cron: '0 3 1 1 *' });
    await lab.improve.addSchedule({ name: 'due', cron: '*/2 * * * * * *' });

    await client.schedule.getHandle('theirs').trigger();
    await lab.improve.changeSchedule('mine', 'trigger');

    await eventually('the firings', async () => (await firingOf('mine')) && firingOf('due'));
    assert.match(await eventually('a refusal', async () => (await viewOf('theirs')).failure), UNMARKED);
    for (const id of ['theirs', 'due-2020-01-01T00:00:00Z', 'due-2999-01-01T00:00:00Z']) {
      assert.match(await refusalOf('executeBatch', id, { schedule: id.split('-')[0] }), UNMARKED);
    }
    await lab.improve.changeSchedule('due', 'remove');
  });

  await t.test('unless the owner opens it', async () => {
    await lab.improve.down();
    await lab.cli(['up'], { env: { IMPROVE_NAMESPACES: 'off', IMPROVE_TEMPORAL_OPEN: '1' } });

    assert.match(await accessIn(lab.improve), /IMPROVE_TEMPORAL_OPEN lets local users/);
    assertFields(await start('executePlan', 'by-hand', { plan: PLAN }), { outcome: 'APPROVE' });
  });
});
