import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { newId } from '../../dist/src/base/ids.js';
import { mergeMembers } from '../../dist/src/features/integrate/merge.js';
import { newStatus } from '../../dist/src/model/status/common.js';
import { openRepository, pathsOf } from '../../dist/src/system/git/repository.js';
import { Home } from '../../dist/src/system/store/home.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { openLab } from '../support/lab.js';

/** Checkpoints made by hand: "b" rewrites the line of "a", "c" rivals both, "d" builds on "c", and "e" stands apart. */
async function stacks(t) {
  const lab = await openLab(t, { ownHome: true });
  const start = lab.git('rev-parse', 'HEAD');
  const members = {};
  for (const [id, parent, file] of [
    ['a', null, 'x'],
    ['b', 'a', 'x'],
    ['c', null, 'x'],
    ['d', 'c', 'y'],
    ['e', null, 'z'],
  ]) {
    const base = members[parent]?.checkpoint ?? start;
    lab.git('checkout', '-q', '-b', `improve/${id}`, base);
    lab.write(file, `${id}\n`);
    members[id] = { plan: { id, title: `Task ${id}` }, base, checkpoint: lab.commit(id) };
  }
  lab.git('checkout', '-q', 'trunk');
  const squash = (id) => {
    lab.git('merge', '--squash', `improve/${id}`);
    return lab.commit('Squashed');
  };
  return { lab, members, squash, home: new Home(lab.env), repository: await openRepository(lab.repo, lab.env) };
}

test('a conflict leaves out its plan and those above it, and merging again changes nothing', async (t) => {
  const { lab, members, squash, home, repository } = await stacks(t);
  const integration = (base, ids) => {
    const spec = { base, members: [...ids].map((id) => members[id]) };
    return { home, repository, env: lab.env, record: new RunRecord(home, newId('integrate')), spec };
  };
  const outline = (merges) => merges.map(({ state, against }) => [state, ...against].join(' '));

  const run = integration(lab.git('rev-parse', 'HEAD'), 'abcde');
  const merges = await mergeMembers(run);
  assert.deepEqual(outline(merges), ['merged', 'merged', 'conflict a b', 'behind c', 'merged']);
  assert.equal(
    lab.git('log', '--first-parent', '--format=%s', `improve/${run.record.id}`),
    'Merge plan e: Task e\nb\na\nStart',
  );
  assert.deepEqual(await mergeMembers(run), merges);

  const onSquash = await mergeMembers(integration(squash('b'), 'abce'));
  assert.deepEqual(outline(onSquash), ['already_merged', 'already_merged', 'conflict', 'merged']);
});

test('clean takes the squash of a stack as the merge of all of it', async (t) => {
  const { lab, members, squash, home, repository } = await stacks(t);
  for (const [id, { base, checkpoint }] of Object.entries(members)) {
    const status = newStatus({ kind: 'run', id, title: id, repository: lab.repo, host: 'host', phase: 'finished' });
    const places = { base, checkpoint, branch: `improve/${id}`, worktree: join(home.worktrees(lab.repo), id) };
    new RunRecord(home, id).create({ ...status, ...places }, { repository: pathsOf(repository) }, {});
  }
  squash('b');

  await lab.improve.clean();
  assert.equal(lab.git('branch', '--format=%(refname:short)'), 'improve/c\nimprove/d\nimprove/e\ntrunk');
});
