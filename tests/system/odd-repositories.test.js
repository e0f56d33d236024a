import assert from 'node:assert/strict';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { rawPath, remove } from '../../dist/src/base/files.js';
import { findProgram } from '../../dist/src/base/programs.js';
import { capture } from '../../dist/src/system/git/candidate.js';
import { keptPatch, patchBetween } from '../../dist/src/system/git/diff.js';
import { mergeCommits } from '../../dist/src/system/git/merge.js';
import { fileAt, openRepository } from '../../dist/src/system/git/repository.js';
import { restore, wipe } from '../../dist/src/system/git/worktree.js';
import { NOT_AS_ROOT, ON_LINUX } from '../support/needs.js';
import { openGitLab } from './git-lab.js';

test('a file whose name is not UTF-8 is added, edited and removed like any other', ON_LINUX, async (t) => {
  const lab = await openGitLab(t);
  for (const name of ['caf\xe9.txt', 'caf\xe8.txt']) writeFileSync(rawPath(lab.repo, name), 'old\n');
  lab.commit();
  const { worktree, commit } = await lab.create();
  writeFileSync(rawPath(worktree.root, 'caf\xe9.txt'), 'edited\n');
  rmSync(rawPath(worktree.root, 'caf\xe8.txt'));
  mkdirSync(rawPath(worktree.root, '\xff'));
  writeFileSync(rawPath(worktree.root, '\xff/new'), 'new\n');

  const changes = lab.git('diff-tree', '-r', '--name-status', commit, (await capture(worktree)).tree);

  assert.deepEqual(changes.split('\n'), ['D\t"caf\\350.txt"', 'M\t"caf\\351.txt"', 'A\t"\\377/new"']);
});

test('an old CRLF file under a later attribute has changed only if its bytes have', async (t) => {
  const lab = await openGitLab(t);
  const names = ['start.bat', 'notes.txt', 'edited.txt'];
  for (const name of names) lab.write(name, 'one\r\ntwo\r\n');
  lab.commit();
  lab.write('.gitattributes', '*.bat text eol=crlf\n*.txt text\n');
  lab.git('add', '.gitattributes');
  lab.git('commit', '-qm', 'Attributes');
  const { at, changed } = await lab.create();

  for (const name of names) utimesSync(at(name), 1, 1);
  lab.write(at('edited.txt'), 'one\r\nTWO\r\n');

  assert.deepEqual(await changed(), ['edited.txt']);
});

test('a submodule that the user never fetched stays empty, and what is written into it is reported', async (t) => {
  const lab = await openGitLab(t);
  lab.write('.gitmodules', `[submodule "extra"]\npath = extra\nurl = ${join(lab.root, 'absent')}\n`);
  lab.git('update-index', '--add', '--cacheinfo', `160000,${lab.commit()},extra`);
  lab.git('commit', '-qm', 'Submodule');
  const { at, changed, worktree } = await lab.create();
  assert.deepEqual([readdirSync(at('extra')), await changed(), (await capture(worktree)).uncaptured], [[], [], []]);

  lab.write(at('extra/lost.txt'), 'work\n');

  assert.deepEqual((await capture(worktree)).uncaptured, ['extra']);
});

test('a link in a commit is followed, but not out of the repository', async (t) => {
  const lab = await openGitLab(t);
  lab.write('docs/guide.md', 'Count in cents.\n');
  lab.write('../private.md', 'Private.\n');
  const links = { 'AGENTS.md': 'CLAUDE.md', 'CLAUDE.md': 'docs/guide.md', out: '../private.md', loop: 'loop' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(lab.repo, name));
  const [commit, repository] = [lab.commit(), await openRepository(lab.repo, lab.env)];

  const texts = await Promise.all(Object.keys(links).map((name) => fileAt(repository, commit, name)));

  assert.deepEqual(texts, ['Count in cents.', 'Count in cents.', null, null]);
});

test('a branch called "improve" and a git that is too old are named, with their cures', async (t) => {
  const lab = await openGitLab(t);
  lab.git('branch', 'improve');
  await assert.rejects(lab.create(), /run: git branch -m improve improve-work$/);
  lab.git('branch', '-m', 'improve', 'improve-work');
  const { commit } = await lab.create();

  const old = `case "$*" in --version) echo git version 2.34.1;; *merge-tree*) echo usage: git merge-tree >&2; exit 129;;
    *) exec ${findProgram('git', lab.env)} "$@";; esac`;
  const PATH = `${dirname(lab.write('../bin/git', `#!/bin/sh\n${old}`, 0o755))}:${lab.env.PATH}`;
  const sides = ['a', 'b'].map((name) => lab.git('commit-tree', `${commit}^{tree}`, '-p', commit, '-m', name));
  await assert.rejects(
    mergeCommits(await openRepository(lab.repo, { ...lab.env, PATH }), sides),
    /2\.34\.1 is too old/,
  );
});

test('a folder that its owner may not write, or even read, is removed', NOT_AS_ROOT, async (t) => {
  const { worktree, commit, at, changed, write } = await openGitLab(t).then(async (lab) => ({
    ...lab,
    ...(await lab.create()),
  }));
  for (const [folder, clear] of [
    ['src', () => restore(worktree, commit)],
    ['node_modules', () => wipe(worktree, commit)],
    ['out', () => remove(worktree.root)],
  ]) {
    write(at(`${folder}/locked/file`), 'left by a gate\n');
    chmodSync(at(`${folder}/locked`), folder === 'src' ? 0o500 : 0);
    chmodSync(at(folder), 0o500);
    await clear();
    assert.equal(existsSync(at(`${folder}/locked`)), false, folder);
    if (existsSync(worktree.root)) assert.deepEqual(await changed(), []);
  }
});

test('a locked folder is removed while its neighbours are still vanishing', NOT_AS_ROOT, async (t) => {
  const lab = await openGitLab(t);
  const { at } = await lab.create();
  for (let round = 0; round < 10; round++) {
    for (let index = 0; index < 60; index++) lab.write(at(`out/${index}/${'deep/'.repeat(index % 6)}file`), '');
    chmodSync(at('out/0'), 0);
    await remove(at('out'));
    assert.equal(existsSync(at('out')), false);
  }
});

test('a huge patch is streamed whole, and a record keeps the files that fit and names the others', async (t) => {
  const lab = await openGitLab(t);
  const { worktree, repository, commit, at } = await lab.create();
  lab.write(at('generated.txt'), `${`${'x'.repeat(999)}\n`.repeat(20_000)}last\n`);
  lab.write(at('small.txt'), 'last\n');
  const { tree } = await capture(worktree);

  let end = '';
  for await (const chunk of patchBetween(repository, commit, tree)) end = (end + chunk.subarray(-6)).slice(-6);
  const { bytes, cut } = await keptPatch(repository, commit, tree);

  assert.deepEqual([end, cut], ['+last\n', true]);
  assert.ok(bytes.length < 1000);
  assert.match(String(bytes), /generated\.txt/);
  assert.match(String(bytes), /small\.txt.*^\+last$/ms);
});

test('where the disk ignores case, a rename that changes only that is captured', async (t) => {
  const lab = await openGitLab(t);
  const { worktree, at } = await lab.create();
  // The two signs of such a disk, for one that is not.
  lab.git('config', 'core.ignorecase', 'true');
  if (!existsSync(join(worktree.gitDir, 'head'))) lab.write(join(worktree.gitDir, 'head'), '');

  renameSync(at('src/double.js'), at('src/Double.js'));

  assert.equal(lab.git('ls-tree', '--name-only', `${(await capture(worktree)).tree}:src`), 'Double.js');
});
