import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { planOf, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';

const LAUNCHED = `- **Improve contract**: \`1.0.0-codex.17\`

\`\`\`json codex-improve-environment
{ "version": 1, "launcher": ["env", "LAUNCHED=yes"], "probes": [] }
\`\`\`

## Commands you will need

| Purpose | Command | Expected on success |
|---|---|---|
| Install | \`node prepare.js\` | exit 0 |
`;

test('integrating a batch', async (t) => {
  // Each passes alone. 001 calls what 003 renames, and 004 strays into the file of 002.
  const edits = {
    '001': `echo 'require("./src/double.js").double(1);' > suite-user.js`,
    '002': 'echo two > shared.txt',
    '003': `echo 'exports.twice = (n) => n * 2;' > src/double.js`,
    '004': 'echo four > shared.txt',
  };
  const lab = await openLab(t, { roles: { executor: (turn) => works(edits[planOf(turn)]) } });
  lab.write('suite.js', "for (const f of require('fs').readdirSync('.')) if (/^suite-/.test(f)) require('./' + f);\n");
  lab.write('ready.js', "require('./ready.local.js'); require('assert').equal(process.env.LAUNCHED, 'yes');\n");
  lab.write('prepare.js', "require('fs').writeFileSync('ready.local.js', '');\n");
  lab.write('.git/info/exclude', 'plans/\n');
  const head = lab.commit();
  const suite = ['`node suite.js` exits 0'];
  const plans = [
    lab.plan({ id: '001', scope: ['suite-user.js'], done: suite }),
    lab.plan({ id: '002', scope: ['shared.txt'], done: ['`node ready.js` exits 0'], fields: LAUNCHED }),
    lab.plan({ id: '003', done: suite }),
  ];
  const [batch, rival] = await Promise.all([
    lab.run({ plans, jobs: 3 }),
    lab.run({ plans: [lab.plan({ id: '004', scope: ['shared.txt'], done: suite })] }),
  ]);
  assertFields(batch, { outcome: 'APPROVE' });
  const [user, launched, renamer] = batch.runs;
  const turns = lab.turns().length;

  await t.test('names the plans that break each other', async () => {
    const { code, stdout } = await lab.cli(['integrate', batch.id]);
    assert.equal(code, 1, stdout);
    assert.match(stdout, /3 of 3 checkpoints merged; 1 of 2 gates passed/);
    assert.match(stdout, /Plan 001 breaks a gate of plan 003:\n {2}✗ node suite.js/);
    const { text } = await lab.improve.report(/^integrate-\S+/m.exec(stdout)[0]);
    assert.match(
      text,
      /Plan 001 breaks a gate of plan 003.*double is not a function.*\| 002 Task number 002 \| Approved/s,
    );
  });

  await t.test('names a conflict, also when started from Temporal itself', async () => {
    const client = await temporalClient(t, lab);
    const {
      outcome,
      reason,
      plans: merges,
    } = await client.workflow.execute('integrate', {
      taskQueue: 'improve',
      workflowId: `together-${batch.id}`,
      args: [{ repository: lab.repo, ids: [launched.id, rival.id] }],
    });
    assert.deepEqual([outcome, reason], ['BLOCK', 'merge_conflict']);
    assertFields(merges[1], { state: 'conflict', against: [merges[0].plan.id], paths: ['shared.txt'] });
  });

  await t.test('exits 0 with a branch that holds all, and leaves the checkout alone', async () => {
    const { code, json } = await lab.cli(['integrate', user.id, launched.id, '--json']);
    assert.equal(code, 0, JSON.stringify(json));
    assertFields(json, { outcome: 'DONE', commit: lab.git('rev-parse', json.branch), gates: { passed: 2, failed: 0 } });
    assert.equal(lab.git('diff', '--name-only', head, json.branch), 'shared.txt\nsuite-user.js');
    assert.equal(lab.git('-C', json.worktree, 'status', '--porcelain', '--branch'), `## ${json.branch}`);
    assert.deepEqual([lab.git('rev-parse', 'HEAD'), lab.git('status', '--porcelain')], [head, '']);
    assert.equal(lab.turns().length, turns);
    await assert.rejects(lab.improve.integrate({ ids: [json.id] }), /Name a batch or runs/);

    lab.git('merge', '-q', json.branch);
    const { remove } = await lab.improve.clean({ ids: [json.id, batch.id] });
    assert.deepEqual(remove.map(({ id }) => id).sort(), [user.id, launched.id, json.id]);
  });

  await t.test('blames the base for what the base breaks', async () => {
    const { failures } = await lab.settle(await lab.improve.integrate({ ids: [renamer.id] }));
    assertFields(failures[0], { plan: '003', cause: 'base', command: 'node suite.js' });
  });
});
