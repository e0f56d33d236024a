import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, eventually, openLab } from '../support/lab.js';
import { FIX, objects, PLAN, planText, works } from '../support/plays.js';
import { historyText, temporalClient } from '../support/temporal.js';

const SECRETS = /platypus|armadillo/;

test('a candidate with a secret is neither committed nor shown, also when the secret is gone from its place', async (t) => {
  const leak = `sed 's,^,// ,' .env >> src/double.js; echo "// $DEPLOY_TOKEN" >> src/double.js; touch "src/$DEPLOY_TOKEN"`;
  const remark = objects('It has private-platypus-7.', { severity: 'MINOR' });
  remark.reply.verdict = 'APPROVE';
  const lab = await openLab(t, {
    roles: { executor: () => works(`${FIX}; ${leak}; cat .env`), critic: () => remark },
  });
  lab.write('.worktreeinclude', '.env\n');
  lab.commit();
  lab.write('.env', '\ufeffexport SMTP_PASSWORD="private-platypus-7" # live\r\n');
  lab.config({ passEnv: ['DEPLOY_TOKEN'] });
  lab.plan({ scope: ['src/'], done: ['`node check.js` exits 0', '`cat src/double.js` exits 0'] });

  const first = await lab.cli(['execute', PLAN, '--json'], {
    env: { DEPLOY_TOKEN: 'amber-armadillo-3' },
  });

  const run = assertFields(first.json, { outcome: 'BLOCK', checkpoint: null });
  assert.deepEqual(
    run.rounds[1].findings.map(({ severity, line, problem }) => [severity, line, problem.replace(/\. .*/, '')]),
    [
      ['BLOCKER', null, 'The name of src/[redacted] holds the value of DEPLOY_TOKEN'],
      ['BLOCKER', 2, 'src/double.js holds the value of SMTP_PASSWORD in .env, DEPLOY_TOKEN'],
    ],
  );
  for (const { transcript } of [...lab.turns('critic'), ...lab.turns('advisor')])
    assert.doesNotMatch(transcript, SECRETS);

  rmSync(join(lab.repo, '.env'));
  const commands = ['status', 'logs', 'diff', 'diff --raw', 'diff --stat', 'diff --json', 'report', 'report --html'];
  for (const command of commands) {
    const { stdout } = await lab.cli([...command.split(' '), run.id]);
    assert.match(stdout, /\[redacted]/, command);
    assert.doesNotMatch(stdout, SECRETS, command);
  }
  assert.doesNotMatch(await historyText(await temporalClient(t, lab), run.id), SECRETS);
  const record = join(lab.env.IMPROVE_HOME, 'runs', run.id);
  assert.throws(() => execFileSync('grep', ['-rlE', SECRETS.source, record]), { status: 1 });

  const again = assertFields(await lab.settle(await lab.improve.recheck(run.id)), { checkpoint: null });
  assert.match(again.detail, /holds the value of DEPLOY_TOKEN/);

  rmSync(join(run.worktree, 'src/amber-armadillo-3'));
  writeFileSync(join(run.worktree, 'src/double.js'), 'exports.double = (n) => n * 2;\n');
  assertFields(await lab.settle(await lab.improve.recheck(again.id)), { outcome: 'APPROVE' });
});

test('a default that the base has is no obstacle: its gate is judged on it, and its patch applies', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(`${FIX}; echo '// local-mail-1' >> src/double.js`) } });
  lab.write('.worktreeinclude', '.env\n');
  lab.write('.env.example', 'SMTP_PASSWORD=local-mail-1\n');
  lab.commit();
  lab.write('.env', 'SMTP_PASSWORD=local-mail-1\n');
  lab.plan({ done: ['`node check.js` exits 0', '`cut -d= -f2 .env` prints `local-mail-1`'] });

  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

  assert.equal(run.rounds[0].gates.length, 2);
  assert.match(lab.turns('critic')[0].transcript, /\+\/\/ local-mail-1/);
  assert.match((await lab.cli(['diff', '--raw', run.id])).stdout, /\+\/\/ local-mail-1/);
});

test("neither a commit's message nor a notification has a secret that the owner typed", async (t) => {
  const lab = await openLab(t);
  lab.write('.worktreeinclude', '.env\n');
  lab.commit();
  lab.write('.env', 'SMTP_PASSWORD=private-platypus-7\n');
  lab.config({ notify: `cat > ${lab.root}/draft && mv ${lab.root}/draft ${lab.root}/told` });
  lab.write(PLAN, planText().replace('Task number 001', 'Stop using private-platypus-7'));

  const held = await lab.run({ hold: true });
  const { checkpoint } = await lab.move(held, 'approve', { message: 'Drop private-platypus-7' });

  assert.equal(lab.git('log', '-1', '--format=%s', checkpoint), 'Drop [redacted]');
  await eventually('the notification', () => existsSync(join(lab.root, 'told')));
  assert.equal(JSON.parse(lab.read('../told')).title, 'Stop using [redacted]');
});
