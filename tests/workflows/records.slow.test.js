// What happens between a record on disk and its workflow when one of them fails.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { Home } from '../../dist/src/system/store/home.js';
import { post } from '../../dist/src/system/store/outbox.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { planOf, usageLimit, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';

test('records and their workflows', async (t) => {
  const holds = { '002': latch(), '005': latch(), '007': latch() };
  const executor = async (turn) => {
    await holds[planOf(turn)]?.released;
    return planOf(turn) === '006' ? usageLimit(7200) : works(`touch ${planOf(turn)}`);
  };
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  const home = new Home(lab.env);
  const client = await temporalClient(t, lab);
  const plan = (id) => lab.plan({ id, scope: [id], done: [`\`test -f ${id}\` exits 0`] });
  const turnsOf = (id) => lab.turns('executor').filter((turn) => planOf(turn) === id).length;
  const approved = await lab.run({ plans: [plan('001')] });

  await t.test('an approval whose last write was lost is read from its workflow', async () => {
    const forget = () => {
      rmSync(home.path('runs', approved.id, 'status.json'));
      const before = { phase: 'committing', outcome: null, checkpoint: null, revision: approved.revision - 1 };
      new RunRecord(home, approved.id).save({ ...approved, ...before });
    };
    const fields = { outcome: 'APPROVE', checkpoint: approved.checkpoint };

    forget();
    assertFields(await lab.settle({ id: approved.id }), fields);
    forget();
    assertFields(await lab.improve.cancel(approved.id), fields);
  });

  await t.test('a write that fails is made once it can be', async () => {
    const { id } = await lab.improve.execute({ plans: [plan('007')], hold: true });
    await eventually('the executor', () => turnsOf('007'));
    const marker = home.path('unfinished', id);
    renameSync(marker, `${lab.root}/marker`);
    mkdirSync(marker);
    holds['007'].release();
    await eventually('the hold', async () => (await client.workflow.getHandle(id).query('status')).reason === 'held');
    assert.equal((await lab.improve.status(id)).phase, 'executing');

    rmSync(marker, { recursive: true });

    assertFields(await lab.settle({ id }), { reason: 'held' });
  });

  await t.test('a run that is terminated while queued does not hold up its batch', async () => {
    const batch = await lab.improve.execute({ plans: ['002', '003', '004'].map(plan), jobs: 1 });
    // A workflow that no worker takes has the id of the second run, which therefore stays queued.
    const workflowId = batch.entries[1].run;
    const stuck = await client.workflow.start('executePlan', { taskQueue: 'nobody', workflowId });
    holds['002'].release();
    await eventually('the queued run', async () => (await lab.improve.status(batch.id)).entries[1].state === 'working');

    await stuck.terminate();

    assert.deepEqual(
      (await lab.settle(batch)).runs.map(({ outcome }) => outcome),
      ['APPROVE', 'CANCELLED', 'APPROVE'],
    );
  });

  await t.test('a start that keeps failing is told to its owner, and damaged files stop no other', async () => {
    const { workerPid } = await lab.improve.up();
    lab.write(home.path('outbox', 'cut-short.json'), '{"ty');
    lab.write(home.path('runs', 'cut-short', 'status.json'), '{"form');
    // Temporal refuses an id of this length.
    const record = new RunRecord(home, 'x'.repeat(1100));
    const queued = { id: record.id, phase: 'queued', outcome: null, checkpoint: null, timeline: [], revision: 0 };
    record.create({ ...approved, ...queued }, new RunRecord(home, approved.id).spec(), lab.env);

    post(home, record.id);

    const { stalled } = await lab.improve.follow(record.id, { until: (view) => view.stalled });
    assert.match(stalled, /Temporal does not start it: .*length/i);
    assert.match(assertFields(await lab.settle(record), { outcome: 'CANCELLED' }).detail, /length.*improve doctor/i);
    await eventually('an empty outbox', () => !readdirSync(home.path('outbox')).length);
    assert.equal((await lab.improve.up()).workerPid, workerPid);
  });

  await t.test('of two starts through Temporal at once, one pays', async () => {
    const args = [{ repository: lab.repo, plan: plan('005') }];
    const results = ['one', 'two'].map((workflowId) =>
      client.workflow
        .execute('executePlan', { taskQueue: 'improve', workflowId, args })
        .catch(({ cause }) => cause.cause),
    );

    assert.match((await Promise.race(results)).message, /has had the run (one|two)/);
    holds['005'].release();
    assert.deepEqual((await Promise.all(results)).map(({ outcome }) => outcome).sort(), ['APPROVE', undefined]);
    assert.equal(turnsOf('005'), 1);
  });

  await t.test('a move that its workflow refuses changes no grant and no environment', async () => {
    const { id } = await lab.run({ plans: [plan('006')] });
    const record = new RunRecord(home, id);
    const waiting = record.status();
    // The record is behind its workflow, as it is when two people act at once.
    record.save({ ...waiting, moves: ['resume'], revision: waiting.revision + 1 });

    const { code } = await lab.cli(['resume', id, '--grant', '.codex', '--refresh-env'], { env: { FLAVOUR: 'sloe' } });

    assert.deepEqual([code, record.spec().grants, record.environment().FLAVOUR], [2, [], undefined]);
    assert.deepEqual(existsSync(record.path('staged')) && readdirSync(record.path('staged')), []);
  });
});
