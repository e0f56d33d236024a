// A person's work in a run's worktree, and their words in the index.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { openBare } from './bare.js';

const PLAN = 'plans/001-task.md';
const IGNORES = { '.gitignore': '*.local\nbuild/\nnode_modules/\n' };

/** What is done in the worktree; then whether `land` goes on, and what `amend` and `clean` name. */
const BY_HAND = {
  'an edit': ['echo mine >> README', 'edited', /edits to README.*recheck/s, /uncommitted changes/],
  'a commit': ['echo mine >> README && git commit -qam Mine', 'edited', /commits that are not/, /not merged/],
  'a commit on no branch': [
    'git checkout -q --detach && echo mine >> README && git commit -qam Mine',
    'edited',
    /not on its branch/,
    /not merged/,
  ],
  'a nested repository': [
    'git init -q repro && echo mine > repro/work',
    'landed',
    /repository .* repro/,
    /uncommitted changes/,
  ],
  'an edit of the plan': [`echo mine >> ${PLAN}`, 'landed', /edits to plans/, /changes to plans/],
  'a file that is only staged': [
    'echo mine > staged && git add staged && rm staged',
    'landed',
    /edits to staged/,
    /changes to staged/,
  ],
  'an assume-unchanged edit': [
    'git update-index --assume-unchanged README && echo mine > README',
    'landed',
    /edits to README/,
    /changes to README/,
  ],
  'a skip-worktree edit': [
    'git update-index --skip-worktree README && echo mine > README',
    'landed',
    /edits to README/,
    /changes to README/,
  ],
};

async function withCommittedPlan(t) {
  const bare = await openBare(t, IGNORES);
  bare.write({ [PLAN]: 'The plan.\n' });
  bare.shell(`git add -f ${PLAN} && git commit -qm Plan`);
  return bare;
}

for (const [what, [line, state, amendSays, cleanSays]] of Object.entries(BY_HAND)) {
  test(`${what} is neither lost nor passed over`, async (t) => {
    const bare = await withCommittedPlan(t);
    const run = await bare.execute('001', { a: 'a' });
    bare.shell(line, run.worktree);

    await assert.rejects(bare.amend(run, { b: 'b' }), amendSays);
    assert.deepEqual((await bare.land(run)).states, { '001': state });
    bare.git('merge', '-q', '--ff-only', run.checkpoint);
    assert.match(await bare.leftover(run), cleanSays);
  });
}

test('work by hand lands after a recheck, and not after one that failed', async (t) => {
  const bare = await openBare(t);
  const run = await bare.execute('001', { a: 'a' });
  bare.edit(run.worktree, { a: 'wrong' });
  await bare.recheck(run, { isRejected: true });
  assert.deepEqual((await bare.land(run)).states, { '001': 'edited' });
  await assert.rejects(bare.amend(run, { b: 'b' }), /edits to a/);

  bare.edit(run.worktree, { a: 'mine' });
  await bare.recheck(run);
  assert.deepEqual([(await bare.land(run)).states, bare.read('a')], [{ '001': 'landed' }, 'mine']);
});

test('an edit of the plan in the worktree is kept by a recheck, and named', async (t) => {
  const bare = await withCommittedPlan(t);
  const run = await bare.execute('001', { a: 'a' });
  bare.edit(run.worktree, { [PLAN]: 'Corrected.\n' });
  await assert.rejects(bare.recheck(run), /edit of plans.001-task.md in the worktree is not part/);

  bare.edit(run.worktree, { a: 'mine' });
  const { warnings } = await bare.recheck(run);

  assert.match(warnings.join(), /edit of plans.001-task.md in the worktree is not part/);
  assert.equal(readFileSync(join(run.worktree, PLAN), 'utf8'), 'Corrected.\n');
});

test("clean tells a person's ignored file from a run's, also across a later run", async (t) => {
  const bare = await openBare(t, IGNORES);
  const run = await bare.execute('001', { a: 'a', 'build/out': 'built', 'agent.local': '' });
  await bare.land(run);
  // A file's time is only as fine as the kernel's tick.
  await sleep(20);
  bare.edit(run.worktree, { 'node_modules/left/index.js': '' });
  assert.match(await bare.leftover(run), /^merged/);

  bare.edit(run.worktree, { 'build/notes': 'mine', 'keys.local': 'mine' });
  await bare.land(await bare.amend(run, { b: 'b' }));
  assert.match(await bare.leftover(run), /^uncommitted: .*ignored files .*: build.notes, keys.local$/);
});

test("a person's stop in the index is kept and obeyed", async (t) => {
  const bare = await openBare(t);
  bare.index({ '001': 'TODO' });
  const run = await bare.execute('001', { a: 'a' });

  for (const cell of ['BLOCKED (do not land)', '**BLOCKED**', 'REJECTED', 'On hold until May']) {
    bare.index({ '001': cell });
    await bare.amend(run, { a: cell });
    await bare.improve.reconcile();

    assert.deepEqual(
      [bare.cell('001'), (await bare.land(run)).states, await bare.groupOf(run)],
      [cell, { '001': 'held_back' }, 'rest'],
    );
    await assert.rejects(bare.execute('002', { b: 'b' }, { needs: '001' }), /001, which the index marks/);
  }
});

test('a note or a link stays beside the status as that changes', async (t) => {
  const bare = await openBare(t);
  const forms = {
    '001': '%s ([issue](https://example.com/1))',
    '002': '[%s](https://example.com/2)',
    '003': '**%s**: ask Zoë',
  };
  const cells = (status) =>
    Object.fromEntries(Object.entries(forms).map(([id, form]) => [id, form.replace('%s', status)]));
  bare.index(cells('TODO'));

  for (const id of Object.keys(forms)) {
    const run = await bare.execute(id, { [id]: '' }, { isRejected: true });
    assert.equal(bare.cell(id), cells('BLOCKED (review finding)')[id]);
    bare.edit(run.worktree, { [id]: 'better' });
    await bare.land(await bare.recheck(run));
    assert.equal(bare.cell(id), cells('DONE')[id]);
  }
});
