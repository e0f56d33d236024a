// What a target has of a change, to `land`, `status`, `clean`, `reconcile` and the plans that depend on it alike.

import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { openBare } from './bare.js';

const lines = (...changed) => `${changed.join('\n.\n.\n.\n')}\n`;
const FILES = { 'list.txt': lines('one', 'two', 'three') };

/** Each way in which a checkpoint gets onto a branch. */
const WAYS = {
  'a fast-forward': (bare, run) => bare.land(run),
  'a replay': (bare, run) => bare.commit({ notes: 'Later.' }) && bare.land(run),
  'a squash by hand': (bare, run) => bare.commit({ notes: 'Later.' }) && bare.squash(run),
};

for (const [way, take] of Object.entries(WAYS)) {
  test(`after ${way}, an amendment that only takes something back still lands`, async (t) => {
    const bare = await openBare(t, FILES);
    const run = await bare.execute('001', { fix: 'fix', 'list.txt': lines('one', 'debug', 'three') });
    await take(bare, run);
    await bare.amend(run, FILES);

    assert.deepEqual(
      [await bare.groupOf(run), await bare.leftover(run)],
      ['readyToLand', 'unmerged: not merged into trunk'],
    );
    assert.deepEqual((await bare.land(run)).states, { '001': 'landed' });
    assert.deepEqual(
      [bare.read('list.txt'), await bare.leftover(run)],
      [FILES['list.txt'], 'merged: merged into trunk'],
    );
  });

  test(`after ${way}, a dependent that only takes something back still lands, and both stay landed`, async (t) => {
    const bare = await openBare(t);
    const first = await bare.execute('001', { shim: 'for now' });
    const second = await bare.execute('002', { shim: null }, { needs: '001' });
    assert.equal(await bare.groupOf(second), 'readyToLand');
    await take(bare, first);

    assert.deepEqual((await bare.land(second)).states, { '002': 'landed' });
    assert.deepEqual(
      [bare.read('shim'), await bare.groupOf(first), await bare.groupOf(second)],
      [null, 'landed', 'landed'],
    );
  });

  test(`after ${way} and a revert, work is reverted, and nothing goes on without it`, async (t) => {
    const bare = await openBare(t, FILES);
    bare.index({ '001': 'TODO', '002': 'TODO' });
    const first = await bare.execute('001', { 'list.txt': lines('ONE', 'two', 'three') });
    await take(bare, first);
    await bare.improve.reconcile();
    const landed = bare.git('rev-parse', 'HEAD');
    const second = await bare.execute('002', { user: 'of ONE' }, { needs: '001' });
    bare.commit({ 'list.txt': lines('ONE', 'two', 'THREE') });
    bare.git('revert', '--no-edit', landed);

    assert.deepEqual((await bare.land([first, second])).states, { '001': 'reverted', '002': 'behind' });
    assert.deepEqual(
      [await bare.groupOf(first), await bare.leftover(first)],
      ['reverted', 'unmerged: reverted on trunk'],
    );
    assert.equal((await bare.improve.reconcile())[0].to, 'BLOCKED (reverted)');
    await assert.rejects(bare.execute('003', { x: '' }, { needs: '001' }), /depends on 001, which was reverted/);

    assert.deepEqual((await bare.land([second, first], { again: true })).states, { '001': 'landed', '002': 'landed' });
    assert.deepEqual([bare.read('list.txt'), bare.cell('001')], [lines('ONE', 'two', 'THREE'), 'DONE']);
  });

  test(`after ${way}, clean and git's pruning, work is still landed, has a diff, and can be reverted`, async (t) => {
    const bare = await openBare(t);
    bare.index({ '001': 'TODO' });
    const run = await bare.execute('001', { fix: 'okapi\n' });
    await take(bare, run);
    await bare.improve.clean();
    bare.prune();

    const [{ to, state, detail }] = await bare.improve.reconcile();
    assert.deepEqual(
      [await bare.groupOf(run), to, state === 'merged' || detail],
      ['landed', 'DONE', way.includes('hand') || ''],
    );
    assert.match((await bare.improve.diff(run.id)).patch, /^\+okapi/m);
    assert.match(await text(await bare.improve.diffStream(run.id)), /^\+okapi/m);
    assert.equal((await bare.improve.diffStat(run.id)).files[0].path, 'fix');

    bare.git('revert', '--no-edit', 'HEAD');
    assert.equal((await bare.improve.reconcile())[0].state, 'reverted');
  });
}

test('edits since leave work landed, and a revert stays one under later edits until it is reverted itself', async (t) => {
  const bare = await openBare(t, FILES);
  const run = await bare.execute('001', { 'list.txt': lines('ONE', 'two', 'three'), added: 'a\nb\nc\n' });
  await bare.land(run);
  const groups = [];
  for (const step of [
    'git mv added moved && git commit -qm Move && git mv moved added && git commit -qm Back',
    'git revert --no-edit HEAD~2',
    'git revert --no-edit HEAD',
    'git revert --no-edit HEAD && sed s/one/uno/ list.txt > new && mv new list.txt && git commit -qam Spanish',
  ]) {
    bare.shell(step);
    groups.push(await bare.groupOf(run));
  }
  assert.deepEqual(groups, ['landed', 'reverted', 'landed', 'reverted']);
});

test('a file that was added and has been renamed since is landed', async (t) => {
  const bare = await openBare(t);
  const run = await bare.execute('001', { added: 'a\nb\nc\n' });
  await bare.land(run);
  bare.shell('git mv added moved && git commit -qm Move');
  assert.equal(await bare.groupOf(run), 'landed');
});

test('an amendment that goes back to an earlier checkpoint is not taken for it', async (t) => {
  const bare = await openBare(t);
  const run = await bare.execute('001', { a: 'a' });
  bare.commit({ notes: '' });
  await bare.land(run);
  await bare.amend(run, { b: 'b' });
  await bare.land(run);
  await bare.amend(run, { b: null });

  assert.deepEqual([(await bare.land(run)).states, bare.read('b')], [{ '001': 'landed' }, null]);
});

test('a cherry-pick of the amendment alone is not the change', async (t) => {
  const bare = await openBare(t);
  const run = await bare.execute('001', { a: 'a' });
  bare.git('cherry-pick', (await bare.amend(run, { b: 'b' })).checkpoint);

  assert.deepEqual(
    [await bare.groupOf(run), (await bare.land(run)).states, bare.read('a')],
    ['readyToLand', { '001': 'landed' }, 'a'],
  );
});

test('work that landed on another branch is not DONE, and its dependents get it', async (t) => {
  const bare = await openBare(t);
  bare.index({ '001': 'TODO' });
  const run = await bare.execute('001', { a: 'a' });
  bare.git('branch', 'release');
  await bare.land(run, { onto: 'release' });
  assert.equal(bare.cell('001'), 'IMPLEMENTED (ACCEPTANCE PENDING)');

  bare.index({ '001': 'DONE' });
  assert.equal((await bare.execute('002', { b: 'b' }, { needs: '001' })).base, run.checkpoint);
});

test('a dependent lands on, or with, the attempt at its dependency that stands', async (t) => {
  const bare = await openBare(t);
  await bare.execute('001', { a: 'first' });
  const dependent = await bare.execute('002', { b: 'b' }, { needs: '001' });
  const again = await bare.execute('001', { a: 'second' }, { again: true });

  assert.deepEqual((await bare.land(dependent)).plans[0].needs, [again.id]);
  assert.deepEqual((await bare.land([dependent, again])).states, { '001': 'landed', '002': 'landed' });
  assert.deepEqual([bare.read('a'), bare.read('b')], ['second', 'b']);
});

test('a failed amendment is named, and the checkpoint before it lands', async (t) => {
  const bare = await openBare(t);
  const run = await bare.execute('001', { a: 'a' });
  const failed = await bare.amend(run, { b: 'b' }, { isRejected: true });

  const { states, warnings } = await bare.land(failed);

  assert.deepEqual([states, bare.read('b')], [{ '001': 'landed' }, null]);
  assert.match(warnings.join(), new RegExp(`${failed.id} has no checkpoint \\(review finding\\)`));
});

test("a watcher's amendment keeps the plan that its checkpoint had", async (t) => {
  const bare = await openBare(t);
  bare.write({ 'improve.json': '{ "gates": ["true"] }' });
  const run = await bare.execute('001', { a: 'a' });
  bare.write({ [run.plan.path]: '# Plan 001: Another branch has this\n' });

  assert.deepEqual((await bare.answer(run, { b: 'b' })).plan, run.plan);
});

test('a change that was rebased over its own landed part is reverted with that part, and lands whole again', async (t) => {
  const bare = await openBare(t);
  const run = await bare.execute('001', { a: 'a', debug: 'on' });
  await bare.land(run);
  await bare.amend(run, { debug: null });
  await bare.recheck(run);
  bare.git('revert', '--no-edit', 'HEAD');
  assert.equal(await bare.groupOf(run), 'reverted');

  assert.deepEqual((await bare.land(run, { again: true })).states, { '001': 'landed' });
  assert.deepEqual([bare.read('a'), bare.read('debug')], ['a', null]);
});
