import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { rootMessage } from '../../dist/src/base/errors.js';
import { assertFields, BIN, eventually, latch, openLab, processExists } from '../support/lab.js';
import { approves, FIX, PLAN, planOf, usageLimit, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';

const HELD = { phase: 'waiting', outcome: 'APPROVE', reason: 'held' };

test('a tree that a person edited is never committed, and a deleted worktree is rebuilt', async (t) => {
  const lab = await openLab(t);
  lab.plan();
  const coordinator = (...args) => lab.cli(args, { bin: BIN.replace(/improve\.js$/, 'codex-improve.js') });
  const { code, json: run } = await coordinator('execute', PLAN, lab.repo, '--lane', 'economy');
  assertFields({ ...run, code, model: lab.turns()[0].model }, { ...HELD, code: 0, model: 'gpt-5.6-luna' });

  lab.write(join(run.worktree, 'src/double.js'), 'unreviewed();\n');
  const edited = await lab.improve.candidate(run.worktree);
  await assert.rejects(lab.improve.checkpoint(run.worktree, edited.tree), /not the approved tree/);
  await assert.rejects(lab.improve.checkpoint(run.worktree, run.candidate.tree), /changed after its review/);
  assert.match(
    assertFields(await lab.move(run, 'approve'), { reason: 'checkpoint_failed', checkpoint: null }).detail,
    /src\/double\.js/,
  );

  for (const folder of [run.worktree, `${run.worktree}.clean`]) rmSync(folder, { recursive: true });
  const { json: done } = await coordinator(
    'checkpoint',
    run.worktree,
    run.candidate.tree,
    '--message',
    'fix: $(double)',
  );

  assert.equal(lab.git('log', '-1', '--format=%T %s', done.checkpoint_oid), `${run.candidate.tree} fix: $(double)`);
  assert.match(lab.read(join(run.worktree, 'src/double.js')), /n \* 2/);
  assert.doesNotMatch(lab.git('worktree', 'list'), /\.clean/);
});

test("a person's revision reaches the executor and the reviewers, in a rebuilt worktree that is set up again", async (t) => {
  const executor = ({ number }) => works(number === 1 ? FIX : 'cat node_modules/ready >> src/double.js');
  const lab = await openLab(t, { roles: { executor } });
  lab.plan();
  const first = assertFields(
    await lab.run({ hold: true, setup: ['mkdir -p node_modules && echo // ready > node_modules/ready'] }),
    HELD,
  );
  rmSync(first.worktree, { recursive: true });
  // Codex has lost the thread too, so the revision must bring the plan with it.
  rmSync(join(lab.env.CODEX_HOME, 'sessions'), { recursive: true });

  const { json: second } = await lab.cli([
    'revise',
    first.id,
    lab.write('../notes.md', '\uFEFFMention the ibex.\r\n'),
    '--json',
  ]);

  assertFields(second, { ...HELD, moves: ['approve', 'reject'] });
  assert.match(lab.turns('executor')[1].prompt, /Task number 001.*Mention the ibex/s);
  assert.match(lab.turns('advisor')[1].prompt, /Mention the ibex.*n \* 2.*\/\/ ready/s);
  assertFields(await lab.move(second, 'reject'), { outcome: 'BLOCK', reason: 'rejected', checkpoint: null });
});

test('outages and an expired sign-in wait on the same thread, tell the owner, and use up no recovery', async (t) => {
  const told = [];
  const hook = createServer(async (request, response) => {
    told.push(await json(request));
    response.writeHead(500).end();
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  t.after(() => hook.close());
  const plays = [
    { ...usageLimit(7200), commands: [FIX] },
    { http: [503, {}] },
    { http: [401, {}] },
    { reply: 'I hit a rate limit, I think.' },
    works(),
  ];
  const lab = await openLab(t, { roles: { executor: ({ number }) => plays[number - 1] } });
  lab.plan();
  lab.config({ notify: `http://127.0.0.1:${hook.address().port}/` });

  let run = assertFields(await lab.run(), { reason: 'usage_limit', retryAt: null });
  assert.match(run.detail, /try again at/i);
  assert.equal(run.usage.inputTokens, 1000, 'a failed turn is counted too');
  for (const reason of ['provider_unavailable', 'auth_failed', 'executor_report_invalid', null]) {
    run = assertFields(await lab.move(run, 'recover'), { reason });
  }

  assert.equal(new Set(lab.turns('executor').map(({ thread }) => thread)).size, 1);
  assert.equal(run.usage.inputTokens, lab.model.responses() * 1000);
  const reasons = ['usage_limit', 'provider_unavailable', 'auth_failed', 'executor_report_invalid'];
  const triesOf = (reason) => told.filter((message) => message.reason === reason).length;
  await eventually('three tries of each message', () => reasons.every((reason) => triesOf(reason) >= 3));
  assert.deepEqual(reasons.map(triesOf), [3, 3, 3, 3]);
  assert.match(run.warnings.join(), /webhook answered 500/);
});

test('--unattended waits out an outage and recovers once, by itself, and no more', async (t) => {
  const lab = await openLab(t, {
    roles: {
      executor: ({ number }) =>
        [{ http: [503, {}] }, { commands: [FIX], aside: JSON.stringify(works().reply), reply: 'Done!' }, works()][
          number - 1
        ],
      critic: () => ({ reply: { ...approves().reply, nonce: 'feedface' } }),
    },
  });
  lab.plan();

  const run = assertFields(await lab.run({ unattended: true }), { outcome: 'BLOCK', reason: 'review_inconclusive' });

  assert.deepEqual(
    ['executor', 'advisor', 'critic'].map((role) => lab.turns(role).length),
    [3, 1, 1],
  );
  assert.equal(run.timeline.filter(({ phase }) => phase === 'waiting').length, 1);
});

test('an unattended run sleeps until its limit resets, and recover tries now', async (t) => {
  const lab = await openLab(t, { roles: { critic: ({ number }) => (number === 1 ? usageLimit(7200) : approves()) } });
  lab.plan();
  const { id } = await lab.improve.execute({ plans: [PLAN], unattended: true });

  const waiting = await lab.improve.follow(id, { until: ({ outcome }) => outcome !== null });

  assert.ok(Math.abs(Date.parse(waiting.retryAt) - Date.now() - 7_200_000) < 180_000, waiting.retryAt);
  assertFields(await lab.move(waiting, 'recover'), { outcome: 'APPROVE' });
  const [first, second] = lab.turns('critic');
  assert.deepEqual(
    [second.thread === first.thread, second.nonce === first.nonce, lab.turns('advisor').length],
    [true, false, 1],
  );
});

test('--budget stops a turn midway with its work kept, even unattended', async (t) => {
  const lab = await openLab(t, {
    roles: { executor: ({ number }) => (number === 1 ? works(FIX, ...Array(20).fill('true')) : works()) },
  });
  lab.plan();

  const run = assertFields(await lab.run({ budget: 3000, unattended: true }), {
    phase: 'waiting',
    reason: 'token_budget_exhausted',
  });

  assert.equal(lab.model.responses(), 3);
  assert.match((await lab.improve.diff(run.id)).patch, /n \* 2/);
  assertFields(await lab.move(run, 'recover', { budget: 50_000 }), { outcome: 'APPROVE', budget: 53_300 });
});

test("Temporal's own messages steer a run under the same rules", async (t) => {
  // Such a run has the worker's environment, so the worker must be this lab's.
  const lab = await openLab(t, { ownHome: true });
  lab.plan();
  const client = await temporalClient(t, lab);
  const start = (workflowId, input) =>
    client.workflow.start('executePlan', { taskQueue: 'improve', workflowId, args: [input] });
  const refusalOf = async (...args) => (await start(...args)).result().catch(rootMessage);
  const id = `By hand: ${process.pid}/..`;
  const input = { repository: lab.repo, plan: PLAN, options: { hold: true } };

  const handle = await start(id, input);
  await handle.signal('approve');
  await eventually('the hold', async () => (await handle.query('status').catch(() => null))?.reason === 'held');
  await handle.signal('recover');
  await handle.signal('approve', { tree: 7 });
  const refused = await handle.executeUpdate('approve', { args: [{ tree: 'stale' }] }).catch((error) => error);
  assert.match(refused.cause.message, /not the approved tree/);
  assertFields(await handle.query('status'), HELD);
  await handle.signal('approve', 'fix: by signal');

  assert.equal(lab.git('log', '-1', '--format=%s', (await handle.result()).branch), 'fix: by signal');
  assert.match(await refusalOf(id, input), /belongs to an earlier run/);
  assert.match(await refusalOf(`${id}1`, { ...input, options: { setup: ['touch x'] } }), /setup/);
  assert.match(await refusalOf(`${id}2`, { ...input, plan: lab.write('../outside.md', '# Task\n') }), /is outside/);
  assert.match(
    await refusalOf(`${id}3`, { ...input, repository: lab.root }),
    /not a repository that this worker serves/,
  );
  assert.match(await refusalOf(`${id}4`, null), /expected object/);
});

for (const [number, how] of ['cancel', 'terminate'].entries()) {
  test(`Temporal's ${how} ends the agent's processes and keeps the worktree`, async (t) => {
    const sleeper = `sleep 300.${process.pid}${number}`;
    const lab = await openLab(t, { roles: { executor: () => works(`${FIX}; nohup ${sleeper} & wait`) } });
    lab.plan();
    const started = await lab.improve.execute({ plans: [PLAN] });
    await eventually('the command', () => processExists(sleeper));
    const handle = (await temporalClient(t, lab)).workflow.getHandle(started.id);

    await handle[how]();

    const run = assertFields(await lab.settle(started), { outcome: 'CANCELLED', reason: 'cancelled' });
    await eventually('the command to end', () => !processExists(sleeper), 10);
    assert.deepEqual([existsSync(run.worktree), run.usage.inputTokens <= 1000], [true, true]);
    await eventually('the workflow to close', async () =>
      (await handle.describe()).status.name.startsWith(how.toUpperCase()),
    );
  });
}

test('an executor that runs out of time keeps its work and its thread', async (t) => {
  const executor = ({ number }) => (number === 1 ? works(FIX, 'sleep 25') : works());
  const lab = await openLab(t, { roles: { executor }, env: { CODEX_TIMEOUT: '15' } });
  lab.plan();

  const late = assertFields(await lab.run(), { phase: 'waiting', reason: 'executor_timeout' });

  assertFields(await lab.move(late, 'recover'), { outcome: 'APPROVE' });
  assert.equal(new Set(lab.turns('executor').map(({ thread }) => thread)).size, 1);
});

test('a step that fails waits for a person, and repeats no turn', async (t) => {
  const { released, release } = latch();
  const lab = await openLab(t, { roles: { executor: () => released.then(() => works(FIX)) } });
  lab.plan();
  const started = await lab.improve.execute({ plans: [PLAN] });
  await eventually('the executor', () => lab.turns().length);
  // Git cannot pin the candidate while a file has the name of its folder.
  const obstacle = lab.write(`.git/refs/improve/${started.id}`, `${started.base}\n`);
  release();

  const failed = assertFields(await lab.settle(started), { reason: 'step_failed', moves: ['recover'] });
  assert.match(failed.detail, /^Capture the candidate: git update-ref failed/);
  rmSync(obstacle);

  assertFields(await lab.move(failed, 'recover'), { outcome: 'APPROVE' });
  assert.equal(lab.turns('executor').length, 1);
});

test("a run keeps the environment that it started with, unless --refresh-env gives it the shell's", async (t) => {
  const executor = ({ number }) =>
    number < 3 ? { ...usageLimit(7200), commands: ['echo "$FLAVOUR"'] } : works(FIX, 'echo "$FLAVOUR"');
  const lab = await openLab(t, { roles: { executor }, env: { FLAVOUR: 'quince' } });
  lab.plan();
  const { id } = await lab.run();

  await lab.cli(['recover', id], { env: { FLAVOUR: 'medlar' } });
  const { code } = await lab.cli(['recover', id, '--refresh-env'], { env: { FLAVOUR: 'sloe' } });

  assert.equal(code, 0);
  assert.deepEqual(
    lab.turns('executor').map(({ outputs }) => /quince|medlar|sloe/.exec(outputs.join())[0]),
    ['quince', 'quince', 'sloe'],
  );
});

test('--again pays for a text again, and next starts from exactly the checkpoint that it names', async (t) => {
  const executor = (turn) =>
    works(planOf(turn) === '001' ? `${FIX}; echo // ${turn.number} >> src/double.js` : 'touch two');
  const lab = await openLab(t, { roles: { executor } });
  lab.plan();
  const dependent = lab.plan({ id: '002', needs: '001', scope: ['two'] });
  const first = await lab.run();

  const { json: second } = await lab.cli(['execute', '001', '--again', '--json']);
  assert.notEqual(second.checkpoint, first.checkpoint);
  assert.equal((await lab.run()).id, second.id);

  const next = (run, checkpoint) => lab.cli(['next', run.id, checkpoint, dependent, '--json']);
  assert.match((await next(first, second.checkpoint)).json.error.message, /is not the checkpoint of/);
  assertFields((await next(first, first.checkpoint.slice(0, 7))).json, { outcome: 'APPROVE', base: first.checkpoint });
  assert.match((await next(second, second.checkpoint)).json.error.message, /from another commit.*--again/);
  assert.equal(lab.turns('executor').length, 3);
});

test('recover --budget counts after an outage too', async (t) => {
  const lab = await openLab(t, { roles: { executor: ({ number }) => (number === 1 ? usageLimit(7200) : works(FIX)) } });
  lab.plan();
  const limited = assertFields(await lab.run({ budget: 2000 }), { reason: 'usage_limit' });

  assertFields(await lab.move(limited, 'recover', { budget: 50_000 }), { outcome: 'APPROVE', budget: 50_000 });
});
