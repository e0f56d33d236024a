import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { findProgram } from '../../dist/src/base/programs.js';
import { capture } from '../../dist/src/system/git/candidate.js';
import { alignIndex, commitTree } from '../../dist/src/system/git/commit.js';
import { changedSince, keptPatch } from '../../dist/src/system/git/diff.js';
import { checkFilters } from '../../dist/src/system/git/filters.js';
import { mergeCommits } from '../../dist/src/system/git/merge.js';
import { openRepository } from '../../dist/src/system/git/repository.js';
import { openGitLab } from './git-lab.js';

test('worktrees that are created at once all succeed, and leave the config alone', async (t) => {
  const lab = await openGitLab(t);
  lab.git('config', 'branch.autoSetupMerge', 'always');
  const config = lab.read('.git/config');

  const made = await Promise.all(Array.from({ length: 12 }, (_, index) => lab.create(`w${index}`)));

  assert.ok(made.every(({ at }) => existsSync(at('check.js'))));
  assert.equal(lab.read('.git/config'), config);
});

test('a creation that was cut short is completed', async (t) => {
  const lab = await openGitLab(t);
  const damage = {
    'half checked out': ({ worktree, at }) => [join(worktree.gitDir, 'improve-notes.json'), at('src')],
    'a branch alone': ({ worktree }) => [worktree.gitDir, worktree.root],
    'registered, with no folder': ({ worktree }) => [worktree.root],
    'a folder, not registered': ({ worktree }) => [worktree.gitDir],
  };
  for (const [name, lost] of Object.entries(damage)) {
    for (const path of lost(await lab.create())) rmSync(path, { recursive: true });
    const { changed, at } = await lab.create();
    assert.deepEqual([await changed(), existsSync(at('src/double.js'))], [[], true], name);
  }
});

test('a worktree that git has forgotten is set aside, not deleted', async (t) => {
  const lab = await openGitLab(t);
  const { at, worktree } = await lab.create();
  lab.write(at('only-copy.txt'), 'work\n');
  rmSync(worktree.gitDir, { recursive: true });

  await lab.create();

  const aside = readdirSync(dirname(worktree.root)).find((name) => name.startsWith('one.lost-'));
  assert.equal(lab.read(join(dirname(worktree.root), aside, 'only-copy.txt')), 'work\n');
});

test('a removed or redirected .git file never leads git to another repository', async (t) => {
  const lab = await openGitLab(t);
  const { at, changed, worktree } = await lab.create();
  lab.write(at('new.txt'), 'new\n');

  lab.write(at('.git'), `gitdir: ${lab.repo}/.git\n`);
  assert.deepEqual(await changed(), ['new.txt']);
  rmSync(at('.git'));
  assert.deepEqual(await changed(), ['new.txt']);

  assert.equal(lab.git('status', '--porcelain'), '');
  await lab.create();
  assert.equal(lab.git('-C', worktree.root, 'branch', '--show-current'), 'improve/one');
});

test('capture sees every kind of change under any name, past a stale index.lock, and stages nothing', async (t) => {
  const lab = await openGitLab(t, { folder: 'a "répo"\nit\'s' });
  symlinkSync(lab.repo, join(lab.root, 'link'));
  const { at, changed, worktree, repository, commit } = await lab.create('one', join(lab.root, 'link'));
  assert.equal(repository.root, lab.repo);
  rmSync(at('src'), { recursive: true });
  rmSync(at('check.js'));
  const added = ['--force', 'check.js/inner.js', 'src', 'ž "q"\n*.txt'];
  for (const path of added) lab.write(at(path), 'new\n', 0o755);
  const lock = lab.write(join(worktree.gitDir, 'index.lock'), '');
  const index = readFileSync(join(worktree.gitDir, 'index'));

  assert.deepEqual((await changed()).sort(), [...added, 'check.js', 'src/double.js'].sort());

  assert.deepEqual([readFileSync(join(worktree.gitDir, 'index')), existsSync(lock)], [index, true]);
  const { tree } = await capture(worktree);
  await alignIndex(
    worktree,
    await commitTree(repository, { branch: 'improve/one', parent: commit, tree, message: 'x' }),
  );
  assert.equal(lab.git('-C', worktree.root, 'status', '--porcelain'), '');
});

test('a detached, shallow or linked checkout works; a bare or empty one is refused with its cause', async (t) => {
  const lab = await openGitLab(t);
  const at = (name) => join(lab.root, name);
  lab.write('second.txt', '2\n');
  lab.commit();
  lab.git('clone', '-q', '--depth=1', `file://${lab.repo}`, at('shallow'));
  lab.git('worktree', 'add', '-q', '--detach', at('linked'));
  lab.git('clone', '-q', '--bare', lab.repo, at('bare'));
  lab.git('init', '-q', at('empty'));

  for (const name of ['shallow', 'linked'])
    assert.ok(existsSync((await lab.create(`from-${name}`, at(name))).at('second.txt')));
  await assert.rejects(lab.create('x', at('bare')), /bare repository/);
  await assert.rejects(lab.create('x', at('empty')), /no commit yet/);
  await assert.rejects(lab.create('x', at('nowhere')), /not a folder/);
});

test('included files are copied and, like a linked node_modules, never captured', async (t) => {
  const lab = await openGitLab(t);
  lab.write('.worktreeinclude', '.env\r\nnotes.txt\r\n');
  for (const path of ['.env', 'notes.txt', 'other.local.js']) lab.write(path, 'private\n');
  const { at, changed } = await lab.create();
  assert.deepEqual(
    ['.env', 'notes.txt', 'other.local.js'].map((path) => existsSync(at(path))),
    [true, false, false],
  );

  symlinkSync(lab.root, at('node_modules'));
  symlinkSync('src', at('alias'));
  lab.write(at('.gitignore'), 'node_modules/\n');

  assert.deepEqual(await changed(), ['.gitignore', 'alias']);
});

test('submodules are checked out; edits in one, and nested repositories, are reported', async (t) => {
  const lab = await openGitLab(t);
  lab.git('clone', '-q', lab.repo, join(lab.root, 'library'));
  lab.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', join(lab.root, 'library'), 'vendor/library');
  lab.commit();
  rmSync(join(lab.root, 'library'), { recursive: true });
  const config = lab.read('.git/config');
  const { at, worktree, changed } = await lab.create();
  assert.deepEqual((await capture(worktree)).uncaptured, []);

  assert.match(lab.read(at('vendor/library/check.js')), /assert/);
  lab.write(at('vendor/library/check.js'), 'edited\n');
  lab.git('init', '-q', at('nested'));

  assert.deepEqual([(await capture(worktree)).uncaptured, await changed()], [['vendor/library', 'nested/'], []]);
  assert.equal(lab.read('.git/config'), config);
});

test('.gitattributes can neither run a filter nor hide a diff', async (t) => {
  const lab = await openGitLab(t);
  lab.git('config', 'filter.tidy.clean', 'sh tidy.sh');
  const { at, worktree, repository, commit } = await lab.create();
  lab.write(at('tidy.sh'), `touch ${lab.root}/ran; cat`);
  for (const file of [at('.gitattributes'), '.gitattributes']) lab.write(file, '*.js filter=tidy -diff\n');
  lab.write(at('src/double.js'), 'hidden();\n');

  const { bytes } = await keptPatch(repository, commit, (await capture(worktree)).tree);

  assert.match(String(bytes), /^\+hidden\(\);$/m);
  assert.equal(existsSync(join(lab.root, 'ran')), false);
});

test('a missing git-lfs is named', async (t) => {
  const lab = await openGitLab(t);
  lab.write('assets/.gitattributes', '*.psd filter=lfs diff=lfs -text\n');
  const commit = lab.commit();
  const bin = dirname(lab.write(join(lab.root, 'bin/.keep'), ''));
  symlinkSync(findProgram('git', lab.env), join(bin, 'git'));

  await assert.rejects(
    checkFilters(await openRepository(lab.repo, { ...lab.env, PATH: bin }), commit),
    /git-lfs is not on PATH/,
  );
});

test('merges are repeatable and name their conflicts', async (t) => {
  const lab = await openGitLab(t);
  const repository = await openRepository(lab.repo, lab.env);
  const base = lab.git('rev-parse', 'HEAD');
  const [left, right, rival] = [
    ['a', '1'],
    ['b', '1'],
    ['a', '2'],
  ].map(([path, text]) => {
    lab.git('checkout', '-q', base);
    lab.write(path, text);
    return lab.commit();
  });

  const { commit } = await mergeCommits(repository, [left, right, base]);

  assert.deepEqual(await mergeCommits(repository, [right, left]), { commit });
  assert.deepEqual(await mergeCommits(repository, [left, base]), { commit: left });
  assert.deepEqual(await mergeCommits(repository, [left, rival]), { conflicts: ['a'] });
  const since = await changedSince(repository, [base.slice(0, 8), 'abcdef12', commit, left], commit);
  assert.deepEqual([...since.values()], [['a', 'b'], [], ['b']]);
});
