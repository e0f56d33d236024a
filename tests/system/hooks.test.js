import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { findProgram } from '../../dist/src/base/programs.js';
import { capture } from '../../dist/src/system/git/candidate.js';
import { commitTree } from '../../dist/src/system/git/commit.js';
import { fastForward } from '../../dist/src/system/git/fast-forward.js';
import { withFiltersOff } from '../../dist/src/system/git/filters.js';
import { git as improvesGit } from '../../dist/src/system/git/git.js';
import { push } from '../../dist/src/system/git/remote.js';
import { installedHooks } from '../../dist/src/system/git/repository.js';
import { gitVersion } from '../../dist/src/system/git/version.js';
import { ensureWorktree } from '../../dist/src/system/git/worktree.js';
import { Home } from '../../dist/src/system/store/home.js';
import { openScratchRepository } from '../support/repository.js';

/** Programs, divided like PATH. Git 2.54 turns hooks off in another way than later ones. */
const GITS = process.env.IMPROVE_TEST_GITS?.split(delimiter) ?? [findProgram('git', process.env)];
const EVENTS = ['reference-transaction', 'post-index-change', 'post-checkout', 'post-merge', 'pre-push'];

test("every configured hook is turned off by name, for Improve's git and for an agent's", async (t) => {
  const { root, env, repository, git } = await openScratchRepository(t);
  await improvesGit(repository, ['status']);
  const names = ['lint', "it's a=b.c"];
  for (const name of names) {
    git('config', `hook.${name}.event`, 'pre-commit');
    git('config', `hook.${name}.enabled`, 'true');
  }

  const agents = { cwd: root, env: await withFiltersOff(env, repository), encoding: 'utf8' };
  for (const name of names) {
    const question = ['config', `hook.${name}.enabled`];
    assert.equal(await improvesGit(repository, question), 'false');
    assert.equal(execFileSync('git', question, agents), 'false\n');
  }
});

test('the warning knows the configured hooks that are on', async (t) => {
  const { repository, write, env } = await openScratchRepository(t);
  write({
    '.git/config': `
      [hook "lint"]
      event = pre-commit
      [hook "off"]
      event = commit-msg
      enabled = no
      [hook "moved"]
      event = post-merge
      event =
      event = pre-push`,
    [env.GIT_CONFIG_GLOBAL]: '[hook "everywhere"]\nevent = post-checkout\n',
  });

  assert.deepEqual(
    await installedHooks(repository, ['pre-commit', 'commit-msg', 'post-merge', 'pre-push', 'post-checkout']),
    ['pre-commit', 'pre-push', 'post-checkout'],
  );
});

for (const program of GITS) {
  const PATH = [dirname(program), process.env.PATH].join(delimiter);
  const version = await gitVersion({ PATH });
  const isOld = version.localeCompare('2.54', 'en', { numeric: true }) < 0;
  const skip = isOld && 'needs git 2.54, on PATH or in IMPROVE_TEST_GITS';

  test(`git ${version} runs no configured hook from a worktree to a push`, { skip }, async (t) => {
    const { folder, root, env, repository, git, write, commit } = await openScratchRepository(t, { PATH });
    const log = join(folder, 'ran');
    const hook = (name) =>
      `[hook "${name}"]\ncommand = "echo ${name} >> ${log} #"\n${EVENTS.map((event) => `event = ${event}\n`).join('')}`;
    const append = (file, text) => write({ [file]: readFileSync(file, 'utf8') + text });
    git('clone', '-q', '--bare', root, '../remote.git');
    git('remote', 'add', 'origin', join(folder, 'remote.git'));
    git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', join(folder, 'remote.git'), 'library');
    const base = commit({});
    write({ '../on-branch': hook('on-branch'), '../in-checkouts': hook('in-checkouts') });
    append(join(root, '.git/config'), `${hook('own')}[includeIf "onbranch:improve/"]\npath = ${folder}/on-branch\n`);
    append(env.GIT_CONFIG_GLOBAL, `[includeIf "gitdir:${root}/"]\npath = ${folder}/in-checkouts\n`);

    const home = new Home({ IMPROVE_HOME: join(folder, 'home') });
    const path = join(home.worktrees(root), 'one');
    const worktree = await ensureWorktree(home, repository, { path, commit: base, branch: 'improve/one' });
    write({ [join(path, 'new.txt')]: 'new\n' });
    const { tree } = await capture(worktree);
    const tip = await commitTree(repository, { branch: 'improve/one', parent: base, tree, message: 'New' });
    const moved = await fastForward(repository, 'trunk', base, tip);
    const pushed = await push(repository, 'origin', { branch: 'one', commit: tip, expected: null });
    const status = (statusEnv, time) => {
      utimesSync(join(root, 'README'), time, time);
      execFileSync('git', ['status'], { cwd: root, env: statusEnv });
    };
    status(await withFiltersOff(env, repository), 1000);

    assert.deepEqual([moved, pushed, existsSync(join(path, 'library/README'))], [null, null, true]);
    assert.equal(existsSync(log) && readFileSync(log, 'utf8'), false);
    status(env, 2000);
    assert.match(readFileSync(log, 'utf8'), /own/);
  });
}
