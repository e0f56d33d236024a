import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';

test('reconcile holds each row against git and the runs, and calls a model only to replan', async (t) => {
  const lab = await openLab(t, { roles: { planner: () => ({ reply: { blocked: 'Done already.', plan: null } }) } });
  const planned = `- **Planned at**: commit \`${lab.git('rev-parse', 'HEAD')}\``;
  const quoting = (code) => `${planned}\n\n## Current state\n\n\`\`\`js\n${code}\n\`\`\``;
  lab.plan();
  lab.plan({ id: '002', fields: quoting('(n) => n + 2') });
  lab.plan({ id: '003', fields: quoting('exports.double =') });
  lab.plan({ id: '004', needs: '006' });
  lab.plan({ id: '005' });
  lab.plan({ id: '008', fields: planned, scope: ['check.js'] });
  const rows = ['001 | TODO', '002 | TODO', '003 | TODO', '004 | TODO', '005 | WIP', '006 | Dropped', '007 | TODO'];
  lab.write('plans/README.md', `| Plan | Status |\r\n|---|---|\r\n${rows.map((row) => `| ${row} |\r\n`).join('')}`);
  const run = await lab.run();
  assertFields((await lab.improve.reconcile({ dryRun: true }))[0], { state: 'implemented', to: 'IMPLEMENTED' });

  lab.git('merge', '--squash', run.branch);
  lab.git('commit', '-qm', 'Take it');
  lab.write('src/double.js', 'exports.double = (n) => 2 * n;\n');
  lab.git('commit', '-qam', 'Edit the same line');
  const [index, turns] = [lab.read('plans/README.md'), lab.turns().length];

  const dry = await lab.cli(['reconcile', '--dry-run']);
  assert.match(dry.stdout, /merged +IMPLEMENTED → DONE.*3 rows to fix/s);
  assert.equal(lab.read('plans/README.md'), index);

  assert.deepEqual(
    (await lab.improve.reconcile()).map(({ id, state, to }) => `${id} ${state}: ${to}`),
    [
      '001 merged: DONE',
      '002 fixed_elsewhere: BLOCKED (perhaps fixed elsewhere)',
      '003 drifted: TODO',
      '004 stale: TODO',
      '005 stale: WIP',
      '008 current: TODO',
      '007 stale: TODO',
    ],
  );
  assert.match(lab.read('plans/README.md'), /\| 001 \| DONE \|\r\n.*\[008\]\(008-task.md\) \| TODO \|\r\n$/s);
  assert.ok((await lab.improve.reconcile()).every(({ from, to }) => from === to));
  assert.equal(lab.turns().length, turns);

  const { code, json } = await lab.cli(['reconcile', '--replan', '--json']);
  assert.equal(code, 1);
  assert.deepEqual(
    json.review.plans.map(({ path, verdict }) => `${path} ${verdict}`),
    ['plans/002-task.md BLOCKED', 'plans/003-task.md BLOCKED'],
  );
  assert.match(lab.turns('planner')[0].prompt, /Drift: .*src\/double.js changed/);
});
