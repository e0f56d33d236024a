// What real repositories and shells hold that could make a wrong change pass, or a sound one fail.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readlinkSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'node:test';
import { freePort } from '../../dist/src/system/process/ports.js';
import { assertFields, openLab } from '../support/lab.js';
import { needs } from '../support/needs.js';
import { FIX, gatesBlock, PLAN, planText, works } from '../support/plays.js';

test("gates see the whole candidate, whatever the user's checkout and shell hold", async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX, 'echo echo new > tools/which-one') } });
  lab.write('tools/which-one', 'echo old\n', 0o755);
  lab.write('far/away.txt', 'outside the cone\n');
  lab.commit();
  lab.git('sparse-checkout', 'set', 'src', 'tools');
  lab.write('.env', 'only here');
  lab.write('.worktreeinclude', '.env\n');
  symlinkSync(lab.repo, join(lab.root, 'link'));
  Object.assign(lab.env, {
    PATH: [join(lab.root, 'link/tools'), lab.env.PATH].join(delimiter),
    NODE_PATH: `/nowhere${delimiter}${lab.repo}/src`,
    VIRTUAL_ENV: join(lab.repo, '.venv'),
    SETTINGS_FILE: join(lab.repo, '.env'),
    LEFT_BEHIND: lab.write('mine.local.js', ''),
  });
  const gates = [
    { run: 'cat far/away.txt' },
    { run: 'which-one', expect: { prints: 'new' } },
    { run: `node -p "require('double').double(5)"`, expect: { prints: '10' } },
    { run: 'test "$VIRTUAL_ENV" = "$PWD/.venv" && test -f "$SETTINGS_FILE"' },
  ];
  lab.plan({ scope: ['src/', 'tools/'], fields: gatesBlock(...gates) });

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.match(run.warnings.join(), /points into your checkout: VIRTUAL_ENV \(.venv\)\./);
  assert.match(run.warnings.join(), /,LEFT_BEHIND names a file in your checkout that git does not track/);
  assert.throws(() => lab.read('far/away.txt'), /ENOENT/);

  lab.env.VIRTUAL_ENV = join(lab.root, 'venv');
  lab.write('../venv/lib/python3.12/site-packages/app.pth', `${lab.repo}/src\n`);
  const stopped = assertFields(await lab.run({ again: true }), { reason: 'environment_preflight_failed' });
  assert.match(stopped.detail, /app.pth loads Python code from your own checkout/);
});

test('a file under a required filter is not committed without it, even if the change drops the attribute', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX, 'echo blue > vault/new; : > .gitattributes') } });
  for (const [key, value] of Object.entries({ clean: 'base64', smudge: 'base64 -d', required: 'yes' }))
    lab.git('config', `filter.seal.${key}`, value);
  lab.write('.gitattributes', 'vault/** filter=seal\n');
  lab.write('vault/old', 'red\n');
  lab.commit();
  lab.plan({ scope: ['src/', 'vault/', '.gitattributes'] });

  const run = assertFields(await lab.run(), { outcome: 'BLOCK', cause: 'scope' });

  assert.match(run.detail, /^vault\/new must pass the git filter "seal"/);
});

test(
  'git-crypt and LFS work in gates, and their files are committed filtered',
  needs('git-crypt', 'git-lfs'),
  async (t) => {
    const lab = await openLab(t, {
      roles: { executor: () => works(FIX, 'echo blue > vault/new; echo wide > new.psd') },
    });
    execFileSync('git-crypt', ['init'], { cwd: lab.repo, env: lab.env, stdio: 'pipe' });
    lab.git('lfs', 'install', '--local', '--skip-repo');
    lab.write('.gitattributes', 'vault/** filter=git-crypt diff=git-crypt\n*.psd filter=lfs diff=lfs -text\n');
    lab.write('vault/old', 'red\n');
    lab.write('old.psd', 'tall\n');
    lab.commit();
    const gates = [
      { run: 'cat vault/old old.psd vault/new new.psd | xargs', expect: { prints: 'red tall blue wide' } },
      {
        run: 'touch old.psd vault/old && git status --short && git diff --exit-code -- old.psd vault/old && git lfs ls-files',
      },
    ];
    lab.plan({ scope: ['src/', 'vault/', 'new.psd'], fields: gatesBlock(...gates) });

    const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

    assert.deepEqual([run.rounds.length, run.rounds[0].gates.length], [1, 2]);
    assert.match(lab.git('cat-file', 'blob', `${run.checkpoint}:vault/new`), /^\0GITCRYPT/);
    lab.git('merge', run.branch);
    assert.match(lab.git('cat-file', 'blob', 'HEAD:new.psd'), /^version .*git-lfs/);
    assert.deepEqual([lab.read('vault/new'), lab.read('new.psd')], ['blue\n', 'wide\n']);
  },
);

test('a repository with links, a sibling, hooks and a tracked index', async (t) => {
  const executor = () => works(FIX, 'cat .agents/notes.md', "sed -i.local.js 's/TODO/DONE/' plans/README.md");
  const lab = await openLab(t, { roles: { executor } });
  lab.write('GUIDE.md', 'Money is counted in whole cents.\n');
  lab.write('tools/agents/notes.md', 'Found through the link.\n');
  symlinkSync('GUIDE.md', join(lab.repo, 'AGENTS.md'));
  symlinkSync('tools/agents', join(lab.repo, '.agents'));
  lab.write('../sibling/index.js', 'module.exports = 7;\n');
  lab.write('package.json', '{ "dependencies": { "sibling": "file:../sibling" } }\n');
  lab.write('plans/README.md', '| Plan | Title | Status |\n|---|---|---|\n| 001 | Double | TODO |\n');
  const gates = [
    { run: `node -p "require('../sibling')"`, expect: { prints: '7' } },
    { run: 'test -z "$FROM_START_UP" && test -f .agents/notes.md && git diff --exit-code -- .agents' },
    { run: 'mkdir -p node_modules/locked/in && chmod 500 node_modules/locked' },
  ];
  lab.plan({ fields: gatesBlock(...gates) });
  lab.config({ setup: ['git config core.hooksPath .hooks'], signOff: true });
  lab.commit();
  lab.write('.git/hooks/commit-msg', '#!/bin/sh\nexit 1\n', 0o755);
  const startUp = lab.write('../user/.bashrc', 'export FROM_START_UP=1\n');
  Object.assign(lab.env, { HOME: join(lab.root, 'user'), SHLVL: '0', BASH_ENV: startUp });
  const config = lab.read('.git/config');

  const held = assertFields(await lab.run({ hold: true }), { reason: 'held' });
  const run = await lab.move(held, 'approve', { message: 'fix: double\n\nWhy.\n\nRefs: SHOP-7' });

  await t.test('every gate passes at once', () => {
    assert.deepEqual([run.outcome, run.rounds.map((round) => round.gates.length)], ['APPROVE', [3]]);
  });
  await t.test('links are followed for the agents, and are links again afterwards', () => {
    for (const { transcript } of lab.turns()) assert.match(transcript, /whole cents/);
    assert.match(lab.turns('executor')[0].outputs[1], /Found through the link/);
    assert.equal(readlinkSync(join(run.worktree, '.agents')), 'tools/agents');
  });
  await t.test("setup's `git config` leaves the user's settings alone", () => {
    assert.equal(lab.read('.git/config'), config);
  });
  await t.test('the message has one block of trailers, and the hook is said to be passed over', async () => {
    const trailers = lab.git('log', '-1', '--format=%(trailers:only)', run.checkpoint);
    assert.match(trailers, /^Refs: SHOP-7\nSigned-off-by: Test <test@example.invalid>\nImprove-Plan: /);
    assert.match(run.warnings.join(), /commit-msg hook is skipped/);
    assertFields(await lab.improve.verify({ commit: run.checkpoint }), { verified: true });
  });
  await t.test("the executor's edit of the index is left out, so the branch merges", () => {
    assert.match(lab.read('plans/README.md'), /IMPLEMENTED/);
    lab.git('merge', '--ff-only', run.branch);
    assert.equal(lab.git('diff', '--name-only', run.base, 'HEAD'), 'src/double.js');
  });
});

test('what cannot work in another folder, or without a secret, stops preflight with its fix', async (t) => {
  const lab = await openLab(t, { folder: 'group/repo', env: { REGISTRY_TOKEN: 'made-up-for-this-test' } });
  const setup = ['test -n "$REGISTRY_TOKEN" || { echo 401 >&2; exit 1; }'];
  lab.config({ setup });
  lab.plan();
  const base = lab.commit();
  lab.write('../../far/Cargo.toml', '');
  lab.write('Cargo.toml', '[dependencies]\nfar = { path = "../../far" }\n');
  lab.commit();

  const far = assertFields(await lab.run(), { reason: 'environment_preflight_failed' });
  assert.match(far.detail, /^Cargo.toml depends on .*far, and a run works in another folder/);
  await lab.improve.cancel(far.id);

  const withheld = assertFields(await lab.run({ base }), { reason: 'environment_preflight_failed' });
  assert.match(withheld.detail, /REGISTRY_TOKEN.*"passEnv".*--refresh-env/s);
  assert.equal(lab.turns().length, 0);
  lab.config({ setup, passEnv: ['REGISTRY_TOKEN'] });
  assertFields(await lab.move(withheld, 'resume', { refreshEnv: true }), { outcome: 'APPROVE' });
});

test("two packages' own plans run in them, although their tests listen on one port", async (t) => {
  const lab = await openLab(t, {
    roles: { executor: ({ prompt }) => works(`cd ${/package in the folder \W?([\w/]+)/.exec(prompt)[1]} && ${FIX}`) },
  });
  const listen = `const server = require('node:net').createServer().listen(${await freePort([20_000, 30_000])}, '127.0.0.1');
    setTimeout(() => server.close(), 1500);`;
  const plans = ['001', '002'].map((id) => {
    const folder = `packages/p${id}`;
    lab.write(`${folder}/src/double.js`, lab.read('src/double.js'));
    lab.write(`${folder}/check.js`, lab.read('check.js') + listen);
    return lab.write(`${folder}/${PLAN.replace('001', id)}`, planText({ id }));
  });
  lab.git('rm', '-rq', 'src', 'check.js');
  lab.commit();

  const runs = await Promise.all(plans.map((plan) => lab.run({ plans: [plan] })));

  for (const [at, run] of runs.entries()) {
    assert.deepEqual([run.outcome, run.rounds.length], ['APPROVE', 1], run.detail);
    assert.equal(lab.git('diff', '--name-only', run.base, run.checkpoint), `packages/p00${at + 1}/src/double.js`);
  }
});

test("toolchains find the user's own settings and browsers, and can write their caches", needs('ssh'), async (t) => {
  const lab = await openLab(t);
  const files = {
    '.cargo/config.toml': '$CARGO_HOME/config.toml',
    '.gradle/gradle.properties': '$GRADLE_USER_HOME/gradle.properties',
    '.cache/ms-playwright/chromium-1200/chrome': '$XDG_CACHE_HOME/ms-playwright/chromium-1200/chrome',
    '.local/share/uv/python/cpython-3.12/python': '$UV_PYTHON_INSTALL_DIR/cpython-3.12/python',
  };
  for (const path of Object.keys(files)) lab.write(`../user/${path}`, 'org.gradle.mine=true\n');
  lab.write('../user/.ssh/config', 'Host forge\n  Port 2222\n');
  Object.assign(lab.env, { HOME: join(lab.root, 'user'), GOFLAGS: '-tags=mine', MAVEN_OPTS: '-Dmine' });
  const checks = [
    ...Object.values(files).map((path) => `grep -q mine "${path}" && ! touch "${path}" 2>/dev/null`),
    'test "$GOFLAGS" = -tags=mine && mkdir -p "$(echo "$GOPATH" | cut -d: -f1)/pkg/sumdb"',
    `mkdir -p "$(echo "$MAVEN_OPTS" | sed -n 's/^-Dmine -Dmaven.repo.local=\\([^ ]*\\).*/\\1/p')"`,
    // Results of builds stay in the pass that made them.
    'test "$(dirname "$TURBO_CACHE_DIR")" = "$(dirname "$XDG_CACHE_HOME")/tmp" && mkdir -p "$TURBO_CACHE_DIR"',
  ];
  // With -G, ssh only reads its settings.
  const ssh = 'test -z "$GIT_SSH_COMMAND" || sh -c "$GIT_SSH_COMMAND -G forge" | grep -x "port 2222"';
  lab.config({ setup: [{ run: ssh, inputs: [] }], gates: checks });
  lab.plan();

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.equal(run.rounds[0].gates.filter(({ passed }) => passed).length, checks.length + 1);
});
