import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { approves, FIX, objects, PLAN, works } from '../support/plays.js';

test('an approved plan is one commit of the reviewed tree, and the checkout stays as it was', async (t) => {
  const lab = await openLab(t, { roles: { critic: () => approves('cat src/double.js; git status --short') } });
  lab.write('AGENTS.md', 'Prefer short functions.\n');
  const head = lab.commit();
  lab.plan({ done: ['`node check.js` exits 0', 'The name reads well'] });
  lab.write('src/double.js', '// half a thought\n');
  const before = lab.git('status', '--porcelain');

  const { code, stdout, stderr } = await lab.cli(['execute', PLAN]);

  assert.equal(code, 0, stdout + stderr);
  const run = await lab.improve.status(/^001-task-\w+/m.exec(stdout)[0]);
  assertFields(run, { outcome: 'APPROVE', base: head, deferred: ['The name reads well'] });
  assert.equal(lab.git('log', '-1', '--format=%P %T %s', run.branch), `${head} ${run.rounds[0].tree} Task number 001`);
  assert.match(
    lab.git('log', '-1', '--format=%(trailers)', run.branch),
    new RegExp(`SHA256: ${run.plan.hash}\nImprove-Run: ${run.id}\n`),
  );
  assert.equal(lab.git('-C', run.worktree, 'status', '--porcelain'), '');
  assert.deepEqual([lab.git('rev-parse', 'HEAD'), lab.git('status', '--porcelain')], [head, before]);

  assert.match(stderr, /preflight.*executing.*checking.*reviewing.*committing/s);
  assert.match(stdout, /1 file, \+1 -1.*uncommitted edits to src\/double.js.*improve land 001-task-/s);
  assert.match(lab.turns('critic')[0].outputs[0], /n \* 2.*M {2}src\/double.js/s);
  assert.match(lab.turns('advisor')[0].prompt, /deferred criteria.*\n1\. The name reads well/s);
  for (const { prompt } of lab.turns()) assert.match(prompt, /Prefer short functions/);
  assert.match((await lab.improve.diff(run.id)).patch, /^\+exports.double = \(n\) => n \* 2;$/m);
  assert.match((await lab.improve.logs(run.id)).find(({ label }) => label === 'executor').text, /^\$ echo/);

  const record = join(lab.env.IMPROVE_HOME, 'runs', run.id);
  assert.deepEqual(
    readdirSync(record).filter((name) => /environment|cache/.test(name)),
    [],
  );
  assert.equal(existsSync(`${run.worktree}.clean`), false);
  assert.equal((await lab.run()).id, run.id, 'the same text is not paid for again');
});

test('the one revision hears the failed gate, the stray file and both reviewers', async (t) => {
  const lab = await openLab(t, {
    roles: {
      executor: ({ number }) =>
        number === 1 ? works('echo // >> src/double.js; touch stray.txt') : works(`${FIX}; rm stray.txt`),
      advisor: ({ number }) => (number === 1 ? objects('The heron step is missing.') : approves()),
      critic: ({ number }) => (number === 1 ? objects('It overflows on a walrus.') : approves()),
    },
  });
  lab.plan();

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.deepEqual(
    run.rounds.map(({ verdict }) => verdict),
    ['REVISE', 'APPROVE'],
  );
  const [first, second] = lab.turns('executor');
  assert.equal(second.thread, first.thread);
  for (const heard of [/7 == 10/, /stray\.txt/, /heron/, /walrus/]) assert.match(second.prompt, heard);
  assert.match(lab.turns('critic')[1].prompt, /walrus/);
  assert.equal(new Set(lab.turns().map(({ thread }) => thread)).size, 5);
  assert.equal(run.usage.inputTokens, lab.model.responses() * 1000);
});

test('a serious finding outweighs APPROVE, and blocks after round 2 with no way to a third', async (t) => {
  const critic = ({ number }) => ({
    reply: { ...objects('It loses data.', { severity: 'BLOCKER', survived: number > 1 }).reply, verdict: 'APPROVE' },
  });
  const lab = await openLab(t, { roles: { critic } });
  lab.plan();
  lab.write('plans/README.md', '| Plan | Status |\n|---|---|\n| 001 | TODO |\n');

  const run = assertFields(await lab.run(), { outcome: 'BLOCK', reason: 'round_cap', checkpoint: null });

  assert.deepEqual(
    run.rounds.map(({ findings }) => findings[0].survived),
    [false, true],
  );
  assert.equal(lab.git('rev-parse', run.branch), run.base);
  assert.match(lab.read('plans/README.md'), /\| BLOCKED \(review finding\) \|/);
  for (const move of ['resume', 'recover', 'repair', 'approve'])
    await assert.rejects(lab.improve.move(run.id, move), /Cannot/);
  await assert.rejects(lab.improve.move(run.id, 'revise', { text: 'Again.' }), /never a third/);
});

test('a source file that git ignores fails the gates as it would on the commit, and is named', async (t) => {
  const hide = `echo 'exports.double = (n) => n * 2;' > src/x.local.js; echo "module.exports = require('./x.local.js');" > src/double.js`;
  const lab = await openLab(t, { roles: { executor: () => works(hide) } });
  lab.plan();

  const run = assertFields(await lab.run(), { outcome: 'BLOCK', moves: ['repair'] });

  assert.equal(run.rounds[0].findings[0].file, 'src/x.local.js');
  assert.equal(lab.turns('critic').length, 1, 'round 2 spends no review on a failed gate');

  lab.write(join(run.worktree, 'src/double.js'), 'exports.double = (n) => n + n;\n');
  const repaired = assertFields(await lab.move(run, 'repair'), { outcome: 'APPROVE' });

  assert.deepEqual(
    repaired.rounds.map(({ name }) => name),
    ['1', 'repair'],
  );
  assert.match(lab.turns('critic')[1].prompt, /n \+ n/);
  assert.match(lab.git('show', `${repaired.checkpoint}:src/double.js`), /n \+ n/);
  assert.equal(lab.turns('executor').length, 2);
});

test('an empty candidate is never approved or reviewed, and a repair is given once', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works() } });
  lab.plan({ done: ['`node --version` exits 0'] });

  const run = assertFields(await lab.run(), { outcome: 'BLOCK' });
  assertFields(await lab.move(run, 'repair'), { outcome: 'BLOCK', moves: [] });

  assert.deepEqual(
    lab.turns().map(({ role }) => role),
    ['executor', 'executor'],
  );
});

test('a STOP condition ends the run with its cause, and a plan that fails scrutiny reaches no executor', async (t) => {
  const stops = { reply: { ...works().reply, status: 'STOPPED', stoppedBecause: 'The excerpt is gone.' } };
  const lab = await openLab(t, {
    roles: { executor: () => stops, 'plan critic': () => objects('Step 1 is a guess.') },
  });
  lab.plan();

  const rejected = assertFields(await lab.run({ scrutinize: true }), { outcome: 'BLOCK', reason: 'plan_rejected' });
  assert.equal(rejected.planFindings[0].problem, 'Step 1 is a guess.');
  assert.equal((await lab.run({ scrutinize: true })).id, rejected.id);
  assertFields(await lab.run(), { outcome: 'STOPPED', reason: 'executor_stopped', detail: 'The excerpt is gone.' });

  assert.deepEqual(
    lab.turns().map(({ role, sandbox }) => [role, sandbox]),
    [
      ['plan critic', 'read-only'],
      ['executor', 'workspace-write'],
    ],
  );
});

test('a plan and a diff far beyond the argument limit reach their agents', async (t) => {
  const lab = await openLab(t, {
    roles: {
      executor: () => works(`${FIX}; seq 100000 | sed 's,^,// ,' >> src/double.js`),
      critic: ({ prompt }) => approves(`tail -n 1 ${/whole patch is in ("[^"]+")/.exec(prompt)[1]}`),
    },
  });
  lab.plan();
  lab.write(PLAN, `${lab.read(PLAN)}\n## Notes\n\n${'A long note about nothing.\n\n'.repeat(7000)}The last ibis.\n`);

  assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.match(lab.turns('executor')[0].prompt, /The last ibis/);
  assert.doesNotMatch(lab.turns('critic')[0].prompt, /\/\/ 99999/);
  assert.match(lab.turns('critic')[0].outputs[0], /\+\/\/ 100000/);
});

test('a gate that fixes the files cannot make a later gate pass', async (t) => {
  const lab = await openLab(t, {
    roles: { executor: ({ number }) => works(number === 1 ? 'echo // >> src/double.js' : FIX) },
  });
  lab.write('fix.sh', FIX);
  lab.commit();
  lab.plan({ done: ['`sh fix.sh` exits 0', '`node check.js` exits 0'] });

  const { rounds } = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.deepEqual(
    rounds.map(({ gates }) => gates.map(({ passed }) => passed)),
    [
      [true, false],
      [true, true],
    ],
  );
  assert.match(rounds[0].findings[0].problem, /The gates changed src\/double\.js/);
});

test('cancel ends a run whose git is stuck', { timeout: 120_000 }, async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works('mkfifo src/.gitignore') } });
  lab.plan();
  const { id } = await lab.improve.execute({ plans: [PLAN] });
  await lab.improve.follow(id, { until: ({ phase }) => phase === 'checking' });

  assertFields(await lab.improve.cancel(id), { outcome: 'CANCELLED' });
});
