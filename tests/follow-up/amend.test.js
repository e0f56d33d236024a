import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { approves, FIX, objects, works } from '../support/plays.js';

test('amendments build on the last checkpoint, and a failed one leaves it standing', async (t) => {
  const work = {
    okapi: 'echo // okapi >> src/double.js',
    stray: 'touch stray',
    nothing: 'true',
    ibex: 'echo // ibex >> src/double.js',
  };
  const executor = ({ transcript }) => works(work[[...transcript.matchAll(/Please: (\w+)/g)].at(-1)?.[1]] ?? FIX);
  const lab = await openLab(t, { roles: { executor } });
  lab.plan();
  lab.write('plans/README.md', '| Plan | Status |\n|---|---|\n| 001 | TODO |\n');
  const amend = async (what) => lab.settle(await lab.improve.amend('001', `Please: ${what}`));
  const first = await lab.run();

  const [second, attached] = await Promise.all([amend('okapi'), amend('okapi')]);
  assert.equal(attached.id, second.id, 'two at once are one');
  assertFields(second, {
    outcome: 'APPROVE',
    follows: first.id,
    base: first.base,
    earlierCheckpoint: first.checkpoint,
  });
  assert.equal(lab.git('rev-parse', `${second.checkpoint}^`), first.checkpoint);
  assert.match(
    lab.git('log', '-1', '--format=%B', second.checkpoint),
    /^Amend "Task number 001"\n\nAsked for: Please: okapi/,
  );
  assert.equal(second.usage.inputTokens, 4000, "the thread's earlier tokens are not counted again");
  assert.equal(new Set(lab.turns('executor').map(({ thread }) => thread)).size, 1);
  assert.match(lab.turns('critic')[1].prompt, /Please: okapi.*^-exports.*^\+exports.*^\+\/\/ okapi/ms);
  assert.equal((await amend('okapi')).id, second.id);

  const failed = assertFields(await amend('stray'), { cause: 'scope', checkpoint: null });
  const paid = lab.turns().length;
  assert.equal((await amend('stray')).id, failed.id);
  assert.equal((await lab.run()).checkpoint, second.checkpoint);
  assert.match(lab.read('plans/README.md'), /IMPLEMENTED/);
  const { needsYou, readyToLand } = await lab.improve.overview();
  assert.deepEqual([needsYou[0].id, readyToLand.map(({ id }) => id)], [failed.id, []], 'a plan has one row');

  const empty = assertFields(await amend('nothing'), { cause: 'empty' });
  assert.match(empty.sinceThen.join(), /left in stray is set aside/);
  assert.equal(lab.turns().length, paid + 2, 'an amendment that changes nothing is not reviewed');

  const original = lab.read('plans/001-task.md');
  lab.write('plans/001-task.md', `${original}\nA late thought.\n`);
  const third = assertFields(await amend('ibex'), { outcome: 'APPROVE', follows: empty.id });
  assert.equal(existsSync(join(third.worktree, 'stray')), false);
  assert.equal(lab.git('rev-parse', `${third.checkpoint}^`), second.checkpoint);
  assert.deepEqual(
    lab
      .turns('advisor')
      .at(-1)
      .prompt.match(/Please: \w+/g),
    ['Please: okapi', 'Please: ibex'],
  );
  assert.match(lab.turns('executor').at(-1).prompt, /It has been edited.*A late thought/s);
  lab.write('plans/001-task.md', original);
  const dependent = await lab.improve.execute({ plans: [lab.plan({ id: '002', needs: '001' })] });
  assert.equal(dependent.base, third.checkpoint);
  for (const { checkpoint } of [first, second, third])
    assertFields(await lab.improve.verify({ commit: checkpoint }), { verified: true });
});

test("a person's branch is reviewed once, and left as it is", async (t) => {
  const critic = ({ prompt }) => (prompt.includes('+// careless') ? objects('It is careless.') : approves());
  const lab = await openLab(t, { roles: { critic } });
  lab.config({ gates: ['node check.js'] });
  lab.plan({ scope: ['src/double.js'] });
  lab.commit();
  const review = (...args) => lab.cli(['review', ...args, '--json']);
  assert.match((await review()).json.error.message, /trunk has no change against trunk/);
  lab.git('checkout', '-qb', 'mine');
  lab.write('src/double.js', 'exports.double = (n) => n * 2;\n// careless\n');
  lab.commit('Double it\n\n```json improve-gates\n[{"run": "false"}]\n```');

  const rejected = await review('--base', 'trunk');
  assertFields(rejected.json, { command: 'review', cause: 'review', next: 'improve review mine --base trunk' });
  assert.deepEqual([rejected.code, rejected.json.rounds[0].gates.map(({ onBase }) => onBase)], [1, ['failed']]);
  assert.match(lab.turns('advisor')[0].prompt, /a person wrote this.*Double it/s);
  assert.equal((await review('mine')).json.id, rejected.json.id);
  await assert.rejects(lab.improve.recheck(rejected.json.id), /review of your own branch/);

  const specFile = `${lab.env.IMPROVE_HOME}/runs/${rejected.json.id}/spec.json`;
  const whole = lab.read(specFile);
  lab.write(specFile, '{"base');
  assert.deepEqual([(await review('mine')).json.error?.code, lab.turns().length], ['damaged_record', 2]);
  lab.write(specFile, whole);

  lab.write('src/double.js', 'exports.double = (n) => n * 2;\n');
  lab.write('plans/README.md', 'DONE');
  const tip = lab.commit();
  lab.write('check.js', 'throw 1;');
  const approved = await review('--plan', '001');

  assertFields(approved.json, { outcome: 'APPROVE', checkpoint: null, branch: 'mine' });
  assert.deepEqual([approved.code, lab.turns().length], [0, 4]);
  assert.match(approved.json.warnings.join(), /not your uncommitted edits to check.js/);
  assert.deepEqual(
    [
      lab.git('rev-parse', 'HEAD'),
      lab.git('branch', '--list', 'improve/*'),
      lab.git('worktree', 'list').split('\n').length,
    ],
    [tip, '', 1],
  );
  assert.equal((await lab.improve.dryRun({ plans: ['001'] })).waves.length, 1, 'a review is no run of the plan');
  assert.match((await lab.improve.diff(approved.json.id)).patch, /n \* 2/);

  lab.git('checkout', '--', '.');
  const pinned = await review('correctness', '.', lab.git('rev-parse', 'HEAD^{tree}'), 'Look.');
  assert.match(pinned.json.warnings.join(), /gets no diff.*improve review BRANCH/);
});

test('a plain task runs under the configured gates, once', async (t) => {
  const executor = ({ number }) => works(number === 1 ? FIX : 'echo // more >> src/double.js');
  const lab = await openLab(t, { roles: { executor } });
  lab.config({ gates: ['node --check src/double.js'] });
  const task = 'Make double multiply.\nNothing else.';

  const { code, json: run } = await lab.cli(['execute', '--task', task, '--json']);

  assert.deepEqual([code, run.title, run.rounds[0].gates.length], [0, 'Make double multiply.', 1]);
  assert.match(lab.turns('executor')[0].prompt, /Nothing else/);
  assert.equal((await lab.improve.execute({ task })).id, run.id);
  assert.equal(lab.git('status', '--porcelain'), '?? improve.json');
  const amended = await lab.settle(await lab.improve.amend(run.id, 'Say more.'));
  assertFields(await lab.improve.verify({ commit: amended.checkpoint }), { verified: true });
  await assert.rejects(lab.improve.execute({ task, plans: ['001'] }), /takes the place of a plan/);
  await assert.rejects(lab.improve.execute({ task: ' ' }), /expected what to do/);
});
