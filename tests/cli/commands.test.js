import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { findProgram } from '../../dist/src/base/programs.js';
import { CATALOGUE } from '../../dist/src/cli/catalogue/index.js';
import { assertFields, BIN, openLab } from '../support/lab.js';
import { PLAN } from '../support/plays.js';
import { PROJECT } from '../support/scratch.js';

test('bad input is refused with exit 2 and its cause, before any server, worktree or token', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  lab.plan();
  lab.plan({ id: '002', done: ['It feels right'] });
  lab.write('plans/003-empty.md', ' \r\n');
  for (const name of ['004-one', '004-other']) lab.write(`plans/${name}.md`, '# Task\n');
  const onlyGit = dirname(lab.write('../bin/.keep', ''));
  symlinkSync(findProgram('git', lab.env), join(onlyGit, 'git'));
  const refusals = [
    [/no plan at plans\/none\.md/, ['execute', 'plans/none.md']],
    [/003-empty\.md is empty/, ['execute', '3']],
    [/004-one\.md and plans\/004-other\.md/, ['execute', '004']],
    [/has no gate/, ['execute', '002', '--unattended']],
    [/lane.*economy.*got "turbo"/, ['execute', PLAN, '--lane', 'turbo']],
    [/"nowhere" is not a commit/, ['execute', PLAN, '--base', 'nowhere']],
    [/Expected a number.*improve execute --help/, ['execute', '--budget', 'lots']],
    [/not a git repository/, ['execute', PLAN, '/']],
    [/CODEX_EFFORT/, ['execute', PLAN], { CODEX_EFFORT: 'some' }],
    [/npm install -g @openai\/codex/, ['execute', PLAN], { PATH: onlyGit }],
    [/no run nobody/, ['approve', 'nobody']],
    [/Did you mean status/, ['statsu']],
  ];

  for (const [cause, args, env] of refusals) {
    const { code, json, stderr } = await lab.cli([...args, '--json'], { env });
    assert.deepEqual([code, stderr], [2, ''], args.join(' '));
    assert.match(json.error.message, cause);
  }
  assert.deepEqual([existsSync(lab.env.IMPROVE_HOME), lab.turns().length], [false, 0]);
});

test('a lockfile with packages needs a declared setup, which init proposes', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  lab.plan();
  lab.write('package.json', JSON.stringify({ scripts: { test: 'node check.js', lint: 'tidy --fix', dev: 'serve' } }));
  lab.write('package-lock.json', JSON.stringify({ packages: { '': {} } }));
  lab.commit();
  assert.equal((await lab.improve.dryRun({ plans: [PLAN] })).waves.length, 1);
  lab.write('package-lock.json', JSON.stringify({ packages: { '': {}, 'node_modules/left': {} } }));
  lab.commit();

  await assert.rejects(lab.run(), /--setup "npm ci", or add "setup": \["npm ci"\]/);
  const { config, written } = await lab.improve.init({ run: false });
  assertFields(config, { gates: ['npm test'] });
  assert.deepEqual(
    config.setup.map(({ run, inputs }) => [run, inputs.includes('package-lock.json')]),
    [['npm ci', true]],
  );
  assert.deepEqual(written, ['improve.json', 'plans/example.md']);

  assertFields((await lab.improve.check(['plans/example.md']))[0], { setup: ['npm ci'], problems: [] });
  lab.config({ setup: [] });
  assertFields(await lab.improve.init(), { written: [] });
  assert.deepEqual(
    (await lab.improve.dryRun()).waves.flat().map(({ id }) => id),
    ['001'],
  );
});

test('check shows what will run, and finds cycles, strangers, drift, lost paths and secrets', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const token = `ghp_${'x9Y8'.repeat(9)}`;
  const fields = `- **Planned at**: commit \`${lab.git('rev-parse', '--short', 'HEAD')}\`\n\n## Current state\n\nSee \`src/gone.js:4\` and \`src/double.js:1\`.`;
  lab.write('src/double.js', '// moved on\n');
  lab.commit();
  lab.plan({ needs: '009', fields, done: ['`grep -c double src/double.js` → `1`', `The key ${token} is gone`] });
  lab.plan({ id: '002', needs: '003' });
  lab.plan({ id: '003', needs: '002' });
  lab.config({ gates: ['node check.js'] });

  const one = await lab.cli(['check', '1']);
  const all = await lab.cli(['check', '--json']);

  assert.equal(one.code, 0);
  const told = [
    /gate +grep -c.*exactly 1\n +gate +node check\.js/,
    /deferred +The key \[redacted\]/,
    /plan 009, which has no file/,
    /Drift.*src\/double\.js/,
  ];
  for (const pattern of [...told, /line \d+: It cites src\/gone\.js/, /line \d+: .*secret/, /0 errors, 4 warnings/])
    assert.match(one.stdout, pattern);
  assert.deepEqual([all.code, all.stdout.includes(token)], [2, false]);
  assert.match(all.json[2].problems[0].message, /cycle: plans\/002-task.md → plans\/003-task.md/);
  assert.equal(existsSync(lab.env.IMPROVE_HOME), false);
});

test('doctor says what is wrong and how to fix it', async (t) => {
  const lab = await openLab(t);
  lab.config({ critic: { model: 'gpt-none' } });
  const statuses = ({ checks }) =>
    checks.filter(({ status }) => status !== 'ok').map(({ name, status }) => `${name} ${status}`);

  const { code, json } = await lab.cli(['doctor', '--json']);
  assert.deepEqual([code, statuses(json)], [0, ['models warning']]);

  lab.write(join(lab.env.CODEX_HOME, 'config.toml'), '');
  const signedOut = await lab.cli(['doctor']);
  assert.equal(signedOut.code, 1);
  assert.match(signedOut.stdout, /✗ sign-in .*codex login/);
});

test('the demo shows a critic catching a defect and the revision fixing it', async (t) => {
  const lab = await openLab(t);

  const { code, stdout, stderr } = await lab.cli(['demo']);

  assert.equal(code, 0, stdout + stderr);
  assert.match(stderr, /SCRIPTED/);
  assert.match(stdout, /Round 1: REVISE.*a cent is lost.*Round 2: APPROVE.*Web UI: http:\/\/127\.0\.0\.1:/s);
  const critics = (await lab.improve.logs(/001-split-bill-\w+/.exec(stdout)[0])).filter(
    ({ label }) => label === 'critic',
  );
  assert.deepEqual(
    critics.map(({ text }) => /\[ \d+, .* \]/.exec(text)[0]),
    ['[ 3333, 3333, 3333 ]', '[ 3334, 3333, 3333 ]'],
  );
});

test('every command has a file and an example, and bash completes it', async () => {
  for (const { usage, examples } of Object.values(CATALOGUE).flat()) {
    const [name] = usage.split(' ');
    assert.equal(typeof (await import(`../../dist/src/cli/commands/${name}.js`)).default, 'function');
    assert.ok(examples.length && examples.every((example) => example.startsWith(name)), name);
  }
  const { stdout: script } = await execa(process.execPath, [BIN, 'completion', 'bash']);
  const complete = async (...words) => {
    const probe = `${script}\nCOMP_WORDS=(improve "$@"); COMP_CWORD=$#; _improve; echo "\${COMPREPLY[@]}"`;
    return (await execa('bash', ['-c', probe, 'bash', ...words])).stdout;
  };
  assert.deepEqual(
    [await complete('exe'), await complete('execute', '--una'), await complete('execute', '--lane', 'd')],
    ['execute', '--unattended', 'deep'],
  );
  assert.equal(await complete('schedule', 'tr'), 'trigger');
});

test('a service unit keeps odd paths as they are, and holds no secret', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const env = { IMPROVE_HOME: '/srv/100% "a&b"', TEMPORAL_API_KEY: 'hush' };

  const [systemd, launchd] = await Promise.all(
    ['systemd', 'launchd'].map((name) => lab.cli(['up', '--unit', name], { env })),
  );

  assert.ok(systemd.stdout.includes('Environment="IMPROVE_HOME=/srv/100%% \\"a&b\\""\n'));
  assert.match(systemd.stdout, /ExecStart=".*" "up" "--foreground"\n.*KillMode=process/s);
  assert.ok(launchd.stdout.includes('<string>/srv/100% "a&#38;b"</string>'));
  assert.doesNotMatch(systemd.stdout + launchd.stdout, /hush/);
});

test('the command reference is what the help says', async () => {
  const { stdout } = await execa(process.execPath, ['scripts/reference.js'], { cwd: PROJECT });
  assert.equal(readFileSync(join(PROJECT, 'docs/commands.md'), 'utf8'), `${stdout}\n`, 'To fix it, run: npm run docs');
});

test('output that could not be written is a failure, unless its reader has left', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const shell = (line) =>
    execa('bash', ['-c', line, process.execPath, BIN], {
      cwd: lab.root,
      env: lab.env,
      extendEnv: false,
      reject: false,
    });

  for (const blocks of [0, 1]) {
    const { exitCode, stderr } = await shell(`trap '' XFSZ; ulimit -f ${blocks}; "$0" "$1" completion bash > out`);
    assert.match(stderr, /output could not be written \(EFBIG/);
    assert.equal(exitCode, 1);
  }
  assertFields(await shell('set -o pipefail; "$0" "$1" completion bash | true'), { exitCode: 0, stderr: '' });
});
