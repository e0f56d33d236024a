import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openBare } from '../change/bare.js';

const outline = (merges) => merges.map(({ state, against }) => [state, ...against].join(' '));

/** 002 rewrites the line of 001, 003 rivals both, 004 builds on 003, and 005 stands apart. */
async function stacks(t) {
  const bare = await openBare(t);
  const runs = [];
  for (const [id, needs, file] of [
    ['001', undefined, 'x'],
    ['002', '001', 'x'],
    ['003', undefined, 'x'],
    ['004', '003', 'y'],
    ['005', undefined, 'z'],
  ]) {
    runs.push(await bare.execute(id, { [file]: `${id}\n` }, { needs }));
  }
  return { bare, runs };
}

test('a conflict leaves out its plan and those above it, and the squash of a stack is the merge of all of it', async (t) => {
  const { bare, runs } = await stacks(t);

  const { merge, branch } = await bare.integrate(runs);
  const merges = await merge();
  assert.deepEqual(outline(merges), ['merged', 'merged', 'conflict 001 002', 'behind 003', 'merged']);
  assert.match(bare.git('log', '--first-parent', '--format=%s', branch), /^Merge plan 005.*\n.*002\n.*001\nMore/);
  assert.deepEqual(await merge(), merges);

  bare.squash(runs[1]);
  const onSquash = await (await bare.integrate(runs.toSpliced(3, 1))).merge();
  assert.deepEqual(outline(onSquash), ['already_merged', 'already_merged', 'conflict', 'merged']);
  const { remove } = await bare.improve.clean();
  assert.deepEqual(
    remove.map(({ id }) => id),
    [runs[0].id, runs[1].id],
  );
});

test('what an amendment takes back from landed work goes, and reverted work is left out', async (t) => {
  const bare = await openBare(t);
  const [first, second] = [await bare.execute('001', { a: 'a', debug: 'on' }), await bare.execute('002', { b: 'b' })];
  bare.commit({ notes: '' });
  await bare.land([first, second]);
  bare.git('revert', '--no-edit', 'HEAD');
  await bare.amend(first, { debug: null });

  const { merge, branch } = await bare.integrate([first, second]);

  assert.deepEqual(outline(await merge()), ['merged', 'reverted']);
  assert.equal(bare.git('ls-tree', '--name-only', branch), 'README\na\nnotes');
});
