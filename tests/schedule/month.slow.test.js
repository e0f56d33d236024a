import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, eventually, openLab } from '../support/lab.js';
import { planOf, works } from '../support/plays.js';
import { EXPIRED_SIGN_IN, FAR_OFF, fire, listen, planFile, runNight, viewOf } from './support.js';

const NAME = 'nightly';
const INDEX = 'plans/README.md';
const IDLE = 'No plan is TODO.';
const PASSED = '1 of 1 checkpointed.';

test('a month of nights: each morning is true, nothing is paid for twice, and nothing piles up', async (t) => {
  const world = { isSignedIn: true, isRegistryUp: true, duringTurn: null };
  const paidFor = [];
  const executor = async (turn) => {
    if (!world.isSignedIn) return EXPIRED_SIGN_IN;
    const id = planOf(turn);
    paidFor.push(id);
    await world.duringTurn?.();
    return works(turn.transcript.includes('Vague') ? 'touch stray.txt' : `echo ${id} > ${id}.txt`);
  };
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  const { improve } = lab;
  const registry = await listen(t, () => (world.isRegistryUp ? 200 : 503));
  lab.config({ setup: [`curl -fsS http://${registry}/package`], allow: { hosts: [registry] } });
  lab.write('.gitignore', 'plans/\n');
  lab.write(INDEX, '| Plan | Status |\n|---|---|\n');
  lab.commit();
  await improve.addSchedule({ name: NAME, cron: FAR_OFF });

  let nights = 0;
  let ready = [];
  const addPlan = (id, options) => {
    planFile(lab, id, options);
    lab.write(INDEX, `${lab.read(INDEX)}| ${id} | TODO |\n`);
  };
  const morning = async ({ summary, needsYou = [], skipped = 0, trouble = null }) => {
    nights++;
    const overview = await improve.overview();
    const [schedule] = overview.schedules;
    const found = {
      summary: schedule.summary,
      skipped: schedule.skipped,
      trouble: schedule.trouble?.next.replace(/ \S+$/, '') ?? null,
      needsYou: overview.needsYou.map(({ plan, outage, reason }) => `${plan?.id} ${outage ?? reason}`),
      ready: overview.readyToLand.map(({ plan }) => plan.id),
    };
    assert.deepEqual(found, { summary, skipped, trouble, needsYou, ready });
    assert.deepEqual(overview.working, []);
  };
  const night = async (expected) => {
    const batch = await runNight(improve, NAME);
    if (expected.passes) ready.push(expected.passes);
    await morning({ summary: expected.passes ? PASSED : IDLE, ...expected });
    return batch;
  };
  // Each builds on the one before, so the first failure ends the month.
  const stretch = (name, work) => {
    const done = work();
    return Promise.all([t.test(name, () => done), done]);
  };
  const worktrees = () => lab.git('worktree', 'list').split('\n').length - 1;

  await stretch('a plan is run once, however long it waits to be landed', async () => {
    addPlan('001');
    await night({ passes: '001' });
    await night({});
  });

  await stretch('a plan is tried each night while the registry is down, at no cost', async () => {
    const stopped = {
      summary: '0 of 1 checkpointed, 1 waiting for you.',
      needsYou: ['002 environment_preflight_failed'],
    };
    world.isRegistryUp = false;
    addPlan('002');
    await night(stopped);
    await night(stopped);
    assert.deepEqual(paidFor, ['001']);

    world.isRegistryUp = true;
    await night({ passes: '002' });
    assert.equal(worktrees(), 2);
  });

  await stretch('an expired sign-in needs its owner, and the nights behind it are counted', async () => {
    const held = { summary: 'It is still running.', needsYou: ['003 auth_failed'], trouble: 'improve continue' };
    world.isSignedIn = false;
    addPlan('003');
    const { last } = await fire(improve, NAME);
    await eventually('the wait', async () => (await improve.status(last)).outage);
    await morning(held);
    for (const skipped of [1, 2]) {
      const { stdout } = await lab.cli(['schedule', 'trigger', NAME]);
      assert.match(stdout, /later ones are skipped.*improve continue 003/s);
      await eventually('the skipped night', async () => (await viewOf(improve, NAME)).skipped === skipped);
      await morning({ ...held, skipped });
    }
    assert.match((await lab.cli(['status'])).stdout, /^Needs you.*2 nights skipped.*improve continue 003/s);

    world.isSignedIn = true;
    await improve.continue('003');
    assertFields(await lab.settle({ id: last }), { detail: PASSED });
    ready.push('003');
    await night({});
  });

  await stretch('a blocked plan stays blocked, and its correction is mentioned until it is TODO', async () => {
    const needsYou = ['004 round_cap'];
    addPlan('004', { fields: '- **Note**: Vague' });
    await night({ summary: '0 of 1 checkpointed.', needsYou });
    await night({ needsYou });

    planFile(lab, '004');
    await night({ summary: 'Nothing ran.', needsYou });
    assert.match((await lab.cli(['status'])).stdout, /Not run: plans\/004-task.md was edited/);

    lab.write(INDEX, lab.read(INDEX).replace(/\| 004 \|.*/, '| 004 | TODO |'));
    await night({ passes: '004' });
  });

  await stretch('a night builds on its own branch, until that is changed', async () => {
    lab.git('checkout', '-qb', 'release');
    lab.write('notes.txt', 'Only on release.\n');
    lab.commit();
    addPlan('005');
    assertFields((await night({ passes: '005' })).runs[0], { base: lab.git('rev-parse', 'trunk') });

    lab.git('checkout', '-q', 'trunk');
    await improve.editSchedule({ name: NAME, base: 'release' });
    addPlan('006');
    assertFields((await night({ passes: '006' })).runs[0], { base: lab.git('rev-parse', 'release') });
    await improve.editSchedule({ name: NAME, base: 'trunk' });
  });

  await stretch('it outlasts a restart in the middle of a turn', async () => {
    world.duringTurn = async () => {
      await improve.down();
      await improve.up();
    };
    addPlan('007');
    await night({ passes: '007' });
    world.duringTurn = null;
  });

  await stretch('once all is landed, idle nights leave nothing behind', async () => {
    lab.git('merge', '-q', 'release');
    const landed = await lab.cli(['land', ...ready]);
    assert.equal(landed.code, 0, landed.stdout + landed.stderr);
    assert.equal(lab.git('ls-files', '00*.txt').split('\n').length, 7);
    ready = [];
    const { workerPid } = await improve.up();
    const home = lab.env.IMPROVE_HOME;
    const measure = () => ({
      // Temporal drops a history after thirty days, which no test can wait for.
      files: readdirSync(home, { recursive: true }).filter((path) => !path.startsWith('server/')).length,
      records: readdirSync(join(home, 'runs')).length,
      megabytes: execFileSync('ps', ['-o', 'rss=', '-p', String(workerPid)], { encoding: 'utf8' }) / 1024,
    });

    while (nights < 24) await night({});
    const before = measure();
    while (nights < 31) await night({});
    const after = measure();

    assertFields(after, { files: before.files, records: before.records });
    assert.ok(after.megabytes < before.megabytes + 60, `from ${before.megabytes} MB to ${after.megabytes} MB`);
    const batches = (await improve.list()).filter(({ kind }) => kind === 'batch');
    assert.equal(batches.filter(({ detail }) => detail === PASSED).length, 7, 'the nights that did work are kept');
  });

  // The vague text of 004 had its two rounds.
  assert.deepEqual(paidFor, ['001', '002', '003', '004', '004', '004', '005', '006', '007']);
});
