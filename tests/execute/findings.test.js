import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { approves, FIX, objects, works } from '../support/plays.js';

const REFUSES_TEXT = `node -e "require('node:assert').throws(() => require('./src/double.js').double('a'))"`;
const STRICT = `echo 'exports.double = (n) => { if (typeof n !== "number") throw new Error(); return n * 2; };' > src/double.js`;
const objection = objects('Text is doubled.', { script: REFUSES_TEXT });

test("a finding's script fails on the change, reaches the executor, and passes on the revision", async (t) => {
  const message = { title: 'Double numbers, and refuse text', description: 'It added two. Fixes #12.' };
  const lab = await openLab(t, {
    roles: {
      executor: ({ number }) =>
        number === 1 ? { commands: [FIX], reply: { ...works().reply, ...message } } : works(STRICT),
      critic: ({ number }) => (number === 1 ? objection : approves()),
    },
  });
  lab.write('src/REVIEW.md', 'Mind the egrets.');
  lab.write('docs/REVIEW.md', 'Mind the storks.');
  lab.commit();
  lab.plan();

  const run = assertFields(await lab.run(), { outcome: 'APPROVE', attention: [] });

  assertFields(run.rounds[0].findings[0], { id: 'F1', reproduced: true });
  assertFields(run.rounds[1].scripts[0], { id: 'F1', fails: false });
  assert.match(lab.turns('executor')[1].prompt, /Missing expected exception/);
  assert.match(lab.turns('critic')[0].prompt, /egrets/);
  assert.doesNotMatch(lab.turns('critic')[0].prompt, /storks/);
  const commit = lab.git('log', '-1', '--format=%B', run.checkpoint);
  assert.match(commit, /^Double numbers, and refuse text\n\nIt added two\./);
  assert.doesNotMatch(commit, /Fixes #12/);
});

test('a revision that changes nothing gets no second draw, and the owner can overrule the finding', async (t) => {
  const lab = await openLab(t, { roles: { critic: ({ number }) => (number === 1 ? objection : approves()) } });
  lab.plan();

  const blocked = assertFields(await lab.run(), { outcome: 'BLOCK', cause: 'review' });
  const { id } = blocked.rounds[1].findings[0];
  const run = await lab.settle(await lab.improve.recheck(blocked.id, { waive: [id], reason: 'Callers check.' }));

  assert.deepEqual(
    lab
      .turns()
      .map(({ role }) => role)
      .sort(),
    ['advisor', 'critic', 'executor', 'executor'],
  );
  assert.match(run.attention[0].text, /^Overruled: .*Callers check/);
  assert.match(lab.git('log', '-1', '--format=%B', run.checkpoint), /^Improve-Verdicts: .*critic=OVERRULED/m);
  assertFields(await lab.improve.verify({ commit: run.checkpoint }), { verified: true });
});

test('deleting or skipping the failing test proves nothing, and asks for attention', async (t) => {
  const edits = ['rm tests/five.test.js', `echo "require('node:test').skip('five')" > tests/five.test.js`];
  const lab = await openLab(t, {
    roles: { executor: ({ number }) => works(edits[number - 1], 'echo // >> src/double.js') },
  });
  lab.write('tests/five.test.js', "require('../check.js');");
  lab.write('tests/other.test.js', '');
  lab.commit();

  for (const id of ['001', '002']) {
    const run = await lab.run({
      plans: [lab.plan({ id, scope: ['src/', 'tests/'], done: ['`node --test` exits 0'] })],
    });
    assert.deepEqual(
      [run.proof.proven, run.attention.map(({ kind }) => kind)],
      [false, ['old_tests', 'weak_evidence']],
    );
  }
});
