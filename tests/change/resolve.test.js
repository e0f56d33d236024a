// Conflicts, their resolutions, and the guard behind them.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { readJson, writeJson } from '../../dist/src/base/files.js';
import { moveTarget } from '../../dist/src/features/land/target.js';
import { commitFor, tryOn } from '../../dist/src/work/combine/replay.js';
import { openBare } from './bare.js';

const HEADING = 'Title\n=======\n.\n.\n.\n';

async function inConflict(t, edits = {}) {
  const bare = await openBare(t, { text: `${HEADING}old\n` });
  const run = await bare.execute('001', { text: `${HEADING}ours\n`, ...edits });
  bare.commit({ text: `${HEADING}theirs\n` });
  return { bare, run };
}

const withoutLines = (pattern) => (folder) => ({
  text: readFileSync(join(folder, 'text'), 'utf8').replace(pattern, ''),
});

for (const [what, work, problem] of [
  ['leaves every marker', {}, /markers are left in text/],
  ['leaves the middle marker', withoutLines(/^[<>]{7}.*\n/gm), /markers are left in text/],
  ["takes the target's side", { text: `${HEADING}theirs\n` }, /is empty/],
]) {
  test(`a resolution that ${what} fails, and the checkpoint stays on its branch`, async (t) => {
    const { bare, run } = await inConflict(t);

    const failed = await bare.resolve(run, work);

    assert.match(failed.rounds[0].findings[0].problem, problem);
    assert.equal(bare.git('rev-parse', run.branch), run.checkpoint);
    assert.deepEqual([(await bare.improve.clean()).remove, (await bare.land(run)).states], [[], { '001': 'conflict' }]);

    await bare.resolve(run, { text: `${HEADING}both\n` });
    assert.deepEqual([(await bare.land(run)).states, bare.read('text')], [{ '001': 'landed' }, `${HEADING}both\n`]);
    assert.equal(bare.shell('git status --porcelain --branch', run.worktree), `## ${run.branch}`);
  });
}

test('a person finishes a failed resolution, and is held to its markers too', async (t) => {
  const { bare, run } = await inConflict(t);
  await bare.resolve(run, {});
  bare.edit(run.worktree, withoutLines(/^>{7}.*\n/m)(run.worktree));
  assert.equal((await bare.recheck(run)).checkpoint, null);

  bare.edit(run.worktree, { text: `${HEADING}both\n` });
  const { checkpoint } = await bare.recheck(run);

  assert.deepEqual(
    [bare.git('rev-parse', run.branch), (await bare.land(run)).states],
    [checkpoint, { '001': 'landed' }],
  );
});

test('an amendment after a failed resolution goes on from the checkpoint', async (t) => {
  const { bare, run } = await inConflict(t);
  await bare.resolve(run, {});
  const { checkpoint } = await bare.amend(run, { more: '' });
  assert.deepEqual(
    [bare.git('rev-parse', `${checkpoint}~`), bare.shell('git status --porcelain', run.worktree)],
    [run.checkpoint, ''],
  );
});

test("a resolution that keeps the target's binary file is no empty change", async (t) => {
  const bare = await openBare(t, { logo: '\0old' });
  const run = await bare.execute('001', { logo: '\0ours', page: 'new' });
  bare.commit({ logo: '\0theirs' });

  await bare.land(await bare.resolve(run, {}));

  assert.deepEqual([bare.read('logo'), bare.read('page')], ['\0theirs', 'new']);
});

test("the target's attributes hold for git's own drivers, and no other driver runs", async (t) => {
  const long = (first, last) => `${first}\n.\n.\n.\n${last}\n`;
  const bare = await openBare(t, { 'docs/news': 'News\n', lock: long('a', 'b'), custom: long('a', 'b') });
  const runs = [
    await bare.execute('001', { 'docs/news': 'News\n- ours\n' }),
    await bare.execute('002', { lock: long('A', 'b') }),
    await bare.execute('003', { custom: long('A', 'b') }),
  ];
  const ran = join(bare.folder, 'ran');
  bare.git('config', 'merge.mine.driver', `touch ${ran}`);
  bare.commit({
    '.gitattributes': 'lock -merge\r\ncustom merge=mine\r\n',
    'docs/.gitattributes': 'news merge=union\n',
    'docs/news': 'News\n- theirs\n',
    lock: long('a', 'B'),
    custom: long('a', 'B'),
  });

  assert.deepEqual((await bare.land(runs)).states, { '001': 'landed', '002': 'conflict', '003': 'landed' });
  assert.deepEqual(
    [bare.read('docs/news'), bare.read('custom'), existsSync(ran)],
    ['News\n- theirs\n- ours\n', long('A', 'B'), false],
  );
  assert.deepEqual((await bare.land(runs[0])).states, { '001': 'already_landed' });
  bare.git('revert', '--no-edit', 'HEAD~');
  assert.equal(await bare.groupOf(runs[0]), 'reverted');
});

test('a submodule that has moved on the target is at its new commit in the resolution', async (t) => {
  const bare = await openBare(t, { text: 'old\n' });
  const release = (n) => bare.shell(`echo ${n} > n && git add n && git commit -qm ${n}`, join(bare.folder, 'lib'));
  bare.git('init', '-q', '../lib');
  release(1);
  bare.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', '../lib', 'lib');
  bare.commit({});
  const run = await bare.execute('001', { text: 'ours\n' });
  release(2);
  bare.git('-C', 'lib', 'pull', '-q');
  const moved = bare.commit({ text: 'theirs\n' });

  const { checkpoint } = await bare.resolve(run, { text: 'both\n' });

  assert.deepEqual(
    [bare.git('diff', '--name-only', moved, checkpoint), bare.shell('cat lib/n', run.worktree)],
    ['text', '2'],
  );
});

test('the guard stops whatever is not a line of the named, reviewed changes', async (t) => {
  const bare = await openBare(t);
  const start = bare.git('rev-parse', 'HEAD');
  const other = await bare.execute('002', { b: 'b' });
  const mine = bare.commit({ private: 'mine' });
  const run = await bare.execute('001', { a: 'a' });
  bare.git('reset', '-q', '--hard', start);
  const { context } = await bare.prepare(run);
  const file = context.record.path('attempts', '1.json');
  const prepared = readJson(file);
  // As a faulty builder would: from a commit that is not the checkpoint's base.
  const tooMuch = { run: run.id, base: start, checkpoint: run.checkpoint };
  const trial = (await tryOn(context.repository, start, tooMuch)).commit;
  const squashed = await commitFor(context, tooMuch, { parent: start, trial, gates: [] });

  for (const [tip, fault] of [
    [run.checkpoint, new RegExp(`${mine.slice(0, 10)} does not verify`)],
    [other.checkpoint, /which was not named/],
    [squashed, /has more than the reviewed change/],
    [bare.git('rev-parse', `${start}~`), /does not go on from/],
  ]) {
    writeJson(file, { ...prepared, tip });
    assert.match((await moveTarget(context, 1)).blocked, fault);
    assert.equal(bare.git('rev-parse', 'HEAD'), start);
  }
});
