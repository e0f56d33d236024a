import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, planOf, works } from '../support/plays.js';

const asks = (question, ...commands) => ({
  commands,
  reply: { ...works().reply, status: 'STOPPED', stoppedBecause: question },
});

test("an answer goes on with the executor's thread and files, the backlog goes on behind it, and the report tells all", async (t) => {
  const plays = [
    asks('By two, or by three?', 'echo Begun. > src/notes.txt'),
    works(FIX),
    works('echo Next. > next.txt'),
  ];
  const lab = await openLab(t, { roles: { executor: ({ number }) => plays[number - 1] } });
  lab.plan({ scope: ['src/'] });
  lab.plan({ id: '002', needs: '001', scope: ['next.txt'] });
  lab.write('plans/README.md', '- 001: TODO\n- 002: TODO\n');
  const [stopped] = (await lab.run({ plans: [] })).runs;
  assertFields(stopped, { reason: 'executor_stopped', next: `improve answer ${stopped.id} TEXT` });

  const run = assertFields(await lab.settle(await lab.improve.answer('001', 'By two.')), { outcome: 'APPROVE' });

  const [first, second] = lab.turns('executor');
  assert.equal(second.thread, first.thread);
  assert.match(lab.turns('advisor')[0].prompt, /By two\./);
  assert.equal(lab.git('show', `${run.checkpoint}:src/notes.txt`), 'Begun.');
  assert.match((await lab.improve.report(run.id)).text, /By two, or by three\?.*By two\./s);
  const { needsYou, readyToLand } = await lab.improve.overview();
  assert.deepEqual([needsYou, readyToLand.map(({ id }) => id)], [[], [run.id]]);

  const next = (await lab.run({ plans: [] })).runs.at(-1);
  assertFields(next, { outcome: 'APPROVE', base: run.checkpoint });
  assert.deepEqual(lab.turns('executor').map(planOf), ['001', '001', '002']);
});

test('continue takes up a setup that has been corrected', async (t) => {
  const lab = await openLab(t);
  lab.plan();
  lab.config({ setup: ['false'] });
  const stopped = assertFields(await lab.run(), { reason: 'environment_preflight_failed' });

  lab.config({ setup: ['true'] });

  assertFields(await lab.settle(await lab.improve.continue(stopped.id)), { outcome: 'APPROVE' });
});
