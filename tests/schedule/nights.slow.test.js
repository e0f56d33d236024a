import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { builtRelease, whyUnavailable } from '../release/releases.js';
import { assertFields, eventually, openLab, processExists } from '../support/lab.js';
import { FIX, planOf, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';
import { FAR_OFF, fire, listen, planFile, runNight, viewOf } from './support.js';

const schedulesCheck = async (lab) => (await lab.improve.doctor()).find(({ name }) => name === 'schedules');
const morningOf = async (lab) => (await lab.cli(['status'])).stdout;

test('a schedule is shown as Temporal has it, and each trouble says what to do', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const { improve } = lab;
  const client = await temporalClient(t, lab);
  const name = 'nightly';
  const handle = client.schedule.getHandle(name);
  const schedule = (action, ...flags) => lab.cli(['schedule', action, name, ...flags]);

  await t.test('edit changes only what it is given, and a bad edit nothing', async () => {
    await schedule('add', '--cron', FAR_OFF, '--timezone', 'Asia/Tokyo', '--hold', '--jobs', '3');
    await schedule('edit', '--no-hold', '--budget', '5000');
    for (const flags of [
      ['--cron', '@every night'],
      ['--timezone', 'asia/tokyo'],
      ['--base', 'nowhere'],
    ]) {
      assert.equal((await schedule('edit', ...flags)).code, 2, flags.join(' '));
    }

    const view = await viewOf(improve, name);
    assertFields(view, { cron: FAR_OFF, timezone: 'Asia/Tokyo', branch: 'trunk', trouble: null });
    assert.deepEqual(view.flags.sort(), ['--budget 5000', '--jobs 3']);
    assert.match((await lab.cli(['schedule', 'list'])).stdout, /--jobs 3.*Next night: .*03:00.*GMT\+9, from trunk/s);
  });

  await t.test('Temporal fires when crontab would', async () => {
    const year = new Date().getUTCFullYear() + 1;
    const timesOf = async (cron, month) => {
      await improve.editSchedule({ name, cron, timezone: 'Europe/Prague' });
      const { startTime } = await client.workflowService.listScheduleMatchingTimes({
        namespace: 'default',
        scheduleId: name,
        startTime: { seconds: Date.UTC(year, month - 1, 0, 12) / 1000 },
        endTime: { seconds: Date.UTC(year, month, 0, 12) / 1000 },
      });
      return startTime.map(({ seconds }) => new Date(seconds * 1000));
    };
    await handle.pause();

    const march = Array.from({ length: 31 }, (_, at) => new Date(Date.UTC(year, 2, at + 1, 12)));
    const expected = march.filter((day) => day.getUTCDate() === 13 || day.getUTCDay() === 5);
    const datesOf = (days) => days.map((day) => day.getUTCDate());
    assert.deepEqual(datesOf(await timesOf('0 3 13 * fri', 3)), datesOf(expected));
    // Each of these months has a night on which the clocks change at that hour.
    for (const month of [3, 10]) assert.deepEqual(datesOf(await timesOf('30 2 * * *', month)), datesOf(march));
    await improve.editSchedule({ name, cron: FAR_OFF });
  });

  await t.test('a pause and other times that were set in Temporal are shown', async () => {
    await handle.update((known) => ({ ...known, spec: { cronExpressions: ['15 4 29 2 *'], timezone: 'UTC' } }));

    assertFields(await viewOf(improve, name), { cron: '15 4 29 2 *', timezone: 'UTC', paused: true, next: null });
    assert.match(await morningOf(lab), /Paused. To go on, run: improve schedule unpause nightly/);
    assertFields(await schedulesCheck(lab), { status: 'warning', detail: 'nightly (paused)' });
  });

  await t.test('one that Temporal has lost is put back', async () => {
    await handle.delete();
    await eventually('the loss', async () => (await viewOf(improve, name)).trouble);
    assert.match(await morningOf(lab), /^Needs you.*Temporal has lost it.*improve schedule unpause nightly/s);

    await improve.changeSchedule(name, 'pause');
    await improve.changeSchedule(name, 'unpause');

    assertFields(await viewOf(improve, name), { cron: FAR_OFF, paused: false, trouble: null });
  });

  await t.test('status, doctor and a webhook that refuses once agree on a night that could not start', async () => {
    const posts = [];
    const hook = await listen(t, (body) => (posts.push(JSON.parse(body)) === 1 ? 503 : 200));
    lab.config({ notify: { webhook: `http://${hook}/` } });
    lab.git('branch', '-m', 'renamed');

    const { last } = await fire(improve, name);

    const cause = /Its branch trunk is gone/;
    assert.match(await morningOf(lab), new RegExp(`^Needs you.*could not start. ${cause.source}`, 's'));
    assert.match(assertFields(await schedulesCheck(lab), { status: 'failed' }).detail, cause);
    await eventually('the second try', () => posts.length === 2);
    assert.match(assertFields(posts[1], { event: 'schedule_failed', id: last }).detail, cause);
  });

  await t.test('a remote branch is fetched, and "report batch" finds that night', async () => {
    lab.git('clone', '-q', '.', '../team');
    lab.git('remote', 'add', 'origin', join(lab.root, 'team'));
    lab.git('fetch', '-q', 'origin');
    await improve.editSchedule({ name, base: 'origin/renamed', budget: 1_000_000 });
    lab.git('-C', '../team', 'commit', '-qm', 'Theirs', '--allow-empty');
    lab.plan();

    const { runs } = await runNight(improve, name);

    assertFields(runs[0], { outcome: 'APPROVE', base: lab.git('-C', '../team', 'rev-parse', 'HEAD') });
    assertFields(await viewOf(improve, name), { summary: '1 of 1 checkpointed.', trouble: null });
    assert.match((await lab.cli(['report', 'batch'])).stdout, /Task number 001/);
    assertFields(await runNight(improve, name), { detail: 'Nothing new ran, 1 run before.' });
  });
});

test('while Improve is down, nights are missed, and none fires by being listed, paused or removed', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const { improve } = lab;
  for (const name of ['kept', 'gone']) await improve.addSchedule({ name, cron: '@every 3s' });
  await eventually('a night', async () => (await viewOf(improve, 'kept')).summary === 'No plan is TODO.');

  assert.match((await lab.cli(['down'])).stdout, /No schedule fires \(gone, kept\) until you run: improve up/);
  lab.plan();
  await eventually('missed nights', async () => (await improve.schedules()).every(({ missed }) => missed > 1));
  const { last } = await viewOf(improve, 'kept');
  assert.match(await morningOf(lab), /^Needs you.*kept.*It has missed \d+ nights.*improve up/s);
  assertFields(await schedulesCheck(lab), { status: 'failed' });
  await improve.changeSchedule('kept', 'pause');
  await improve.changeSchedule('gone', 'remove');
  assert.equal(existsSync(join(lab.env.IMPROVE_HOME, 'server/state.json')), false, 'no server was started');

  const client = await temporalClient(t, lab);
  await eventually('Temporal to hear of both', async () => {
    const { state } = await client.schedule.getHandle('kept').describe();
    const isGone = await client.schedule
      .getHandle('gone')
      .describe()
      .then(
        () => false,
        () => true,
      );
    const open = await client.workflow.count('WorkflowType="executeBatch" AND ExecutionStatus="Running"');
    return state.paused && isGone && open.count === 0;
  });
  assert.deepEqual(lab.turns(), []);
  assertFields(await viewOf(improve, 'kept'), { paused: true, last, failure: null });

  await improve.changeSchedule('kept', 'unpause');
  await eventually('the plan to run after all', () => lab.turns('executor').length);
});

test('terminating a night ends its working runs, and leaves the one that is held', async (t) => {
  const marker = `sleep 97.${process.pid}`;
  const executor = (turn) => (planOf(turn) === '001' ? works(FIX) : works(marker, marker, marker));
  const lab = await openLab(t, { roles: { executor } });
  const name = `terminated-${process.pid}`;
  lab.plan();
  planFile(lab, '002');
  await lab.improve.addSchedule({ name, cron: FAR_OFF, hold: true, jobs: 1 });
  const { last } = await fire(lab.improve, name);
  await eventually('the second executor', () => processExists(marker), 180);

  await (await temporalClient(t, lab)).workflow.getHandle(last).terminate();

  assertFields(await lab.settle({ id: '002' }), { outcome: 'CANCELLED' });
  assert.equal(processExists(marker), false);
  assertFields(await lab.improve.status('001'), { phase: 'waiting', reason: 'held' });
  assert.match((await viewOf(lab.improve, name)).summary, /TERMINATED/);
  await lab.improve.changeSchedule(name, 'remove');
});

const RELEASE = '981ae5e';

test(`a schedule of ${RELEASE} fires on the branch that it was added on`, {
  skip: await whyUnavailable(RELEASE),
}, async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const bin = join(await builtRelease(RELEASE), 'dist/src/cli/improve.js');
  lab.git('checkout', '-qb', 'develop');
  lab.plan();
  const base = lab.commit();
  assert.equal((await lab.cli(['schedule', 'add', 'nightly', '--cron', FAR_OFF], { bin })).code, 0);
  // Git's log of checkouts counts in seconds.
  const added = Date.now();
  await eventually('a later second', () => Date.now() > added + 1000);
  lab.git('checkout', '-qb', 'experiment');
  lab.write('half-done.js', 'throw 1;\n');
  lab.commit();

  const { runs } = await runNight(lab.improve, 'nightly');

  assertFields(runs[0], { outcome: 'APPROVE', base });
  assert.match(await morningOf(lab), /It had no branch, and was given develop/);
});
