import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { planOf, usageLimit, works } from '../support/plays.js';

/** Plan N appends its number to a file, by default N.txt. */
async function openBacklog(t, plans, { executor, ...options } = {}) {
  const fileOf = (id) => plans[id].file ?? `${id}.txt`;
  const append = (turn) => works(`echo ${planOf(turn)} >> ${fileOf(planOf(turn))}`);
  const lab = await openLab(t, {
    ...options,
    roles: { executor: async (turn) => (await executor?.(turn)) ?? append(turn) },
  });
  for (const [id, { needs, scope }] of Object.entries(plans)) {
    lab.plan({ id, needs, scope: scope ?? [fileOf(id)], done: [`\`grep -q ${id} ${fileOf(id)}\` exits 0`] });
  }
  const rows = Object.keys(plans).map((id) => `| ${id} | TODO |\r\n`);
  lab.write('plans/README.md', `| Plan | Status |\r\n|---|---|\r\n${rows.join('')}`);
  return lab;
}

const outcomes = ({ runs }) => Object.fromEntries(runs.map((run) => [run.plan.id, run.reason ?? run.outcome]));
const runOf = ({ runs }, id) => runs.find(({ plan }) => plan.id === id);

test('a diamond merges, an overlap stacks, and a block stops only what is behind it', async (t) => {
  const plans = {
    '001': {},
    '002': { needs: '001' },
    '003': { file: '001.txt' },
    '004': { needs: '002, 003' },
    '005': {},
    '006': { needs: '005' },
  };
  const lab = await openBacklog(t, plans, { executor: (turn) => (planOf(turn) === '005' ? works() : undefined) });

  const dry = await lab.cli(['execute', '--dry-run', '--jobs', '3']);
  assert.match(dry.stdout, /^Wave 1\n {2}001.*\n {2}005.*\nWave 2\n {2}002.*\n {2}003.*\n {2}006.*\nWave 3\n {2}004/);
  const { code, stdout, stderr } = await lab.cli(['execute', '--jobs', '3']);

  assert.equal(code, 1, stdout + stderr);
  assert.match(stderr, /004 APPROVE/);
  assert.ok(!(stdout + stderr).includes('\u001b'), 'piped output is plain');
  const batch = await lab.improve.status(/^batch-\S+/m.exec(stdout)[0]);
  assert.deepEqual(Object.values(outcomes(batch)), [
    ...Array(4).fill('APPROVE'),
    'round_cap',
    'dependency_not_approved',
  ]);
  const top = runOf(batch, '004').checkpoint;
  assert.deepEqual(
    ['001.txt', '002.txt'].map((file) => lab.git('show', `${top}:${file}`)),
    ['001\n003', '002'],
  );
  assert.equal(batch.usage.inputTokens, lab.model.responses() * 1000);
  assert.deepEqual(lab.read('plans/README.md').match(/(?<=\d \| ).*(?= \|\r)/g), [
    ...Array(4).fill('IMPLEMENTED'),
    'BLOCKED (failed gate)',
    'TODO',
  ]);

  const spent = lab.turns().length;
  assert.deepEqual(outcomes(await lab.run({ plans: ['004', '005', '006'] })), {
    '004': 'already_checkpointed',
    '005': 'already_attempted',
    '006': 'dependency_not_approved',
  });
  assert.equal(lab.turns().length, spent);
});

test('a held run outlives its batch; the next picks up behind it, unless its dependencies conflict', async (t) => {
  const shared = { file: 'shared.txt' };
  const lab = await openBacklog(t, {
    '001': shared,
    '002': shared,
    '003': { needs: '001' },
    '004': { needs: '001, 002' },
  });
  await assert.rejects(lab.run({ plans: ['003'] }), /depends on 001, which is neither DONE nor checkpointed/);

  const { code, json: first } = await lab.cli(['execute', '--hold', '--json']);
  assert.deepEqual(
    [code, first.phase, ...Object.values(outcomes(first))],
    [3, 'finished', 'held', 'held', ...Array(2).fill('dependency_not_approved')],
  );
  const [one] = await Promise.all(['001', '002'].map((id) => lab.move(runOf(first, id), 'approve')));
  const second = await lab.run({ plans: [] });

  assert.deepEqual(outcomes(second), { '003': 'APPROVE', '004': 'dependency_conflict' });
  assert.equal(runOf(second, '003').base, one.checkpoint);
  await assert.rejects(lab.run({ plans: ['004'] }), /conflict in shared\.txt/);
});

test('one usage limit pauses the batch, and one budget covers it', async (t) => {
  const executor = ({ number }) => (number === 1 ? usageLimit(7200) : undefined);
  const lab = await openBacklog(t, { '001': {}, '002': {}, '003': {} }, { executor });

  const limited = await lab.run({ plans: [], jobs: 1 });
  assert.deepEqual(
    limited.runs.map(({ outcome, reason }) => `${outcome} ${reason}`),
    ['INCONCLUSIVE usage_limit', 'SKIPPED usage_limit', 'SKIPPED usage_limit'],
  );
  assert.equal(lab.turns().length, 1);

  const capped = await lab.run({ plans: [], jobs: 1, budget: 2000 });
  assert.deepEqual(
    capped.runs.map(({ outcome, reason }) => `${outcome} ${reason}`),
    ['INCONCLUSIVE token_budget_exhausted', 'SKIPPED token_budget_exhausted'],
  );
});

test('cancelling a batch cancels its runs, and puts their rows back', async (t) => {
  const { released, release } = latch();
  t.after(release);
  const lab = await openBacklog(t, { '001': {}, '002': {}, '003': {} }, { executor: () => released });
  const index = lab.read('plans/README.md');
  const { id } = await lab.improve.execute({ jobs: 2 });
  await eventually('two executors', () => lab.turns().length === 2);
  assert.equal(lab.read('plans/README.md').match(/IN PROGRESS/g).length, 2);

  const batch = assertFields(await lab.improve.cancel(id), { outcome: 'CANCELLED' });

  assert.deepEqual(
    batch.runs.map(({ outcome }) => outcome),
    ['CANCELLED', 'CANCELLED', 'SKIPPED'],
  );
  assert.equal(lab.read('plans/README.md'), index);
});

test('a cycle or an unknown dependency is refused before anything starts', async (t) => {
  const lab = await openBacklog(t, {
    '001': { needs: '002' },
    '002': { needs: '001' },
    '003': { needs: '077' },
    '004': {},
  });

  await assert.rejects(
    lab.run({ plans: ['001', '002', '004'] }),
    /cycle: plans\/00[12]-task.md → plans\/00[12]-task.md/,
  );
  await assert.rejects(lab.run({ plans: ['003', '004'] }), /plan 077, which does not exist/);

  assert.deepEqual(
    (await lab.improve.list()).filter(({ repository }) => repository === lab.repo),
    [],
  );
});

test('a schedule fires with its saved environment, skips a bad plan, never overlaps, and tells its owner', async (t) => {
  const { released, release } = latch();
  const lab = await openBacklog(
    t,
    { '002': { needs: '077' } },
    { executor: () => released.then(() => works('echo "$FLAVOUR" > flavour')) },
  );
  lab.config({ notify: `cat >> ${lab.root}/told` });
  const name = `nightly-${process.pid}`;
  const schedule = (...args) =>
    lab.cli(['schedule', ...args, '--json'], { env: args[0] === 'add' ? { FLAVOUR: 'quince' } : {} });
  assert.match((await schedule('add', name, '--cron', 'at night')).json.error.message, /not a cron expression/);

  const added = await schedule('add', name, '--cron', '0 3 1 1 *', '--timezone', 'Asia/Tokyo');
  assert.match(added.json.next, /-12-31T18:00:00/);
  lab.plan({ scope: ['flavour'], done: ['`grep -q quince flavour` exits 0'] });
  await lab.improve.changeSchedule(name, 'trigger');
  await eventually('the executor', () => lab.turns().length);
  const { last } = await lab.improve.changeSchedule(name, 'trigger');
  release();

  const batch = await lab.settle(await lab.improve.status(last));
  assert.deepEqual(outcomes(batch), { '001': 'APPROVE', '002': 'refused' });
  assert.match(batch.warnings[0], /plan 077/);
  assertFields(JSON.parse(lab.read(`${lab.root}/told`)), { event: 'batch_finished', id: last });
  assertFields(await lab.improve.changeSchedule(name, 'pause'), { paused: true, last });

  lab.write(`${lab.root}/told`, '');
  lab.write('improve.json', '{ "gates": ');
  await lab.improve.changeSchedule(name, 'trigger');
  const failure = JSON.parse(await eventually('word of the failed firing', () => lab.read(`${lab.root}/told`)));
  assert.deepEqual([failure.event, /improve.json:1/.test(failure.detail)], ['schedule_failed', true]);
  await lab.improve.changeSchedule(name, 'remove');
  assert.ok(!(await lab.improve.schedules()).some((listed) => listed.name === name));
});
