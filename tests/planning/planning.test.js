import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { NEEDS_GH } from '../support/gh.js';
import { openGitHub } from '../support/github.js';
import { assertFields, openLab } from '../support/lab.js';
import { approves, objects, PLAN, works } from '../support/plays.js';
import { BUG, drafts, quoted } from './plays.js';

const NIX = ['nix', 'develop', '-c'];

test('a plan is saved only after code and a critic accept it, and its launcher only with a person’s word', async (t) => {
  const invented = { excerpts: [{ ...BUG, quote: 'return n + n', note: '' }] };
  const endless = { checks: [{ command: 'npm run dev', expect: 'EXIT_ZERO', text: null }] };
  const lab = await openLab(t, {
    roles: {
      planner: ({ number }) => drafts(number === 1 ? { ...invented, ...endless } : { launcher: NIX }),
      'plan critic': ({ number }) => (number === 1 ? objects('Zero is not covered.') : approves()),
    },
  });
  lab.plan({ id: '007' });

  const { code, json } = await lab.cli(['plan', 'Fix', 'double', '--ask', '--json']);

  assert.equal(code, 3);
  assertFields(json, { reason: 'launcher_approval', moves: ['approve', 'reject'] });
  const [first, second, third] = lab.turns('planner');
  assert.match(second.prompt, /is not in that file.*`npm run dev` cannot be a gate/s);
  assert.match(third.prompt, /Zero is not covered/);
  assert.equal(third.thread, first.thread);
  const [firstCritic, secondCritic] = lab.turns('plan critic');
  assert.doesNotMatch(firstCritic.prompt, /first round's objections/);
  assert.match(secondCritic.prompt, /first round's objections.*Zero is not covered/s);
  assert.equal(lab.git('ls-files', '--others'), 'plans/007-task.md');

  const approved = await lab.move(json, 'approve');
  assertFields(approved, { outcome: 'DONE', next: 'improve execute plans/008-make-double-multiply.md' });
  assert.match(lab.read(approved.plans[0].path), /"launcher":\["nix","develop","-c"\]/);

  const unasked = await Promise.all(
    [1, 2].map(async () => lab.settle(await lab.improve.plan({ description: 'Again' }))),
  );
  for (const { plans, warnings } of unasked) {
    assert.match(lab.read(plans[0].path), /"launcher":\["env"\]/);
    assert.match(warnings.join(), /Nobody approved it/);
  }
  assert.deepEqual(lab.read('plans/README.md').match(/(?<=\[)\d+/g), ['008', '009', '010']);
});

test('review-plan keeps anchors, never overwrites an edit, and publishes a plan once', NEEDS_GH, async (t) => {
  const script = { critic: [], planner: [] };
  const lab = await openLab(t, {
    roles: { 'plan critic': () => script.critic.shift() ?? approves(), planner: () => script.planner.shift()() },
  });
  const { issues } = await openGitHub(t, lab, { isPrivate: false });
  const review = async (options) => lab.settle(await lab.improve.reviewPlan({ plans: ['001'], ...options }));
  lab.plan({ done: ['`node check.js` exits 0', '`node other.js` exits 0'] });
  lab.write('plans/README.md', '| Plan | Status |\n|---|---|\n| 001 | TODO |\n');
  const original = lab.read(PLAN);
  const departures = [{ anchor: 'node other.js', why: 'There is no such file.' }];

  script.critic = [objects('other.js does not exist.'), objects('Still vague.')];
  script.planner = [() => drafts(), () => drafts({ departures })];
  const blocked = assertFields(await review(), { outcome: 'BLOCK', reason: 'plan_blocked' });
  assert.match(lab.turns('planner')[1].prompt, /check `node other.js` is gone/);
  assert.equal(blocked.plans[0].objections[0].problem, 'Still vague.');
  assert.equal(lab.read(PLAN), original);
  assert.match(lab.read('plans/README.md'), /BLOCKED \(plan review\)/);

  const edited = `${original}\nMy own thought.\n`;
  script.critic = [objects('other.js does not exist.')];
  script.planner = [() => lab.write(PLAN, edited) && drafts({ departures })];
  const [overtaken] = (await review()).plans;
  assert.equal(lab.read(PLAN), edited);
  assert.match(overtaken.detail, /edited during the review/);
  assert.match(lab.read(overtaken.kept), /^# Plan 001: Task number 001/);

  script.critic = [objects('other.js does not exist.')];
  script.planner = [() => drafts({ departures })];
  const [ready] = (await review({ issues: true })).plans;
  assert.equal(lab.read(ready.kept), edited);
  assert.match(lab.read(PLAN), /Improve contract.*Changed in review\n\n- `node other.js`/s);
  assert.match(lab.read('plans/README.md'), /\| 001 \| TODO \|/);
  assert.match(lab.turns('plan critic').at(-1).prompt, /The plan that it replaces.*My own thought/s);

  // As after a crash between making the issue and noting it.
  rmSync(`${lab.env.IMPROVE_HOME}/issues`, { recursive: true });
  const { code, stdout } = await lab.cli(['review-plan', PLAN, '--issues']);
  assert.equal(code, 0);
  assert.match(stdout, /READY.*needed no change.*issues\/1/s);
  assert.equal(issues().length, 1);
});

test('a plan that hit the round cap is split into plans that carry its findings, or retired', async (t) => {
  const parts = [
    { title: 'First', goal: 'Prepare.', carries: [], needs: [2] },
    { title: 'Second', goal: 'Finish.', carries: [1], needs: [1] },
  ];
  const lab = await openLab(t, {
    roles: {
      executor: () => works('echo // >> src/double.js'),
      critic: () => objects('It overflows.'),
      splitter: ({ number }) => ({ reply: { decision: number === 1 ? 'SPLIT' : 'RETIRE', reason: 'Too big.', parts } }),
      planner: (turn) => drafts({ title: quoted(turn, 'part').title }),
    },
  });
  lab.plan();
  const run = assertFields(await lab.run(), { reason: 'round_cap' });
  await assert.rejects(lab.improve.reviewPlan({ plans: [PLAN] }), /would be a third.*recheck.*reconcile --split/s);

  const { code, stdout, stderr } = await lab.cli(['reconcile', '--split', run.id]);

  assert.equal(code, 0, stdout + stderr);
  const [first, second] = [lab.read('plans/002-first.md'), lab.read('plans/003-second.md')];
  assert.match(lab.turns('splitter')[0].prompt, /\+\+\+ b\/src\/double.js\n@@.*\n\+\/\//s);
  assert.deepEqual(
    lab
      .turns('planner')
      .map((turn) => quoted(turn, 'others')[0])
      .toSorted((a, b) => a.title.localeCompare(b.title))
      .map(({ goal, runs }) => [goal, runs]),
    [
      ['Prepare.', 'before yours'],
      ['Finish.', 'after yours'],
    ],
  );
  assert.match(second, /Depends on\*\*: 002.*The gate `node check.js` failed.*It overflows/s);
  assert.match(first, /Depends on\*\*: none.*It overflows/s);
  assert.doesNotMatch(first, /The gate/);
  assert.match(lab.read('plans/README.md'), /001.*REJECTED \(split into 002, 003\)/);
  await assert.rejects(lab.improve.split(run.id), /REJECTED \(split into 002, 003\) already/);

  rmSync(`${lab.repo}/plans/README.md`);
  const retired = await lab.settle(await lab.improve.split(run.id));
  assertFields(retired, { outcome: 'DONE', reason: 'retired', plans: [] });
  assert.deepEqual(await lab.jobKeys(retired), ['splitter-1'], 'job keys never change');
  assert.match(lab.read('plans/README.md'), /REJECTED \(retired: Too big.\)/);
});

test('a slip is asked for again on its thread, and checks that pass before the work go back once', async (t) => {
  const check = (command) => ({ checks: [{ command, expect: 'EXIT_ZERO', text: null }] });
  const corrects = (plan) => ({ reply: { blocked: null, plan } });
  const green = check('test -f src/double.js');
  const replies = [
    drafts({ ...green, effort: 'small' }),
    drafts({
      ...green,
      inScope: [{ path: './src/double.js', action: 'modify' }],
      testPlan: '- Zero\n  - and minus zero',
    }),
    corrects(check('node check.js')),
    drafts(green),
    corrects({ testPlan: 'It changes no behaviour.' }),
  ];
  const lab = await openLab(t, {
    roles: { planner: ({ number }) => replies[number - 1], 'plan critic': () => approves() },
  });
  const plan = async () => (await lab.settle(await lab.improve.plan({ description: 'Fix double' }))).plans[0];

  const saved = lab.read(assertFields(await plan(), { verdict: 'READY' }).path);

  const [first, second, third] = lab.turns('planner');
  assert.match(second.prompt, /wrong shape, at "plan.effort"/);
  assert.match(third.prompt, /Every check passes already/);
  assert.deepEqual([second.thread, third.thread], [first.thread, first.thread]);
  assert.match(saved, /- `src\/double.js`\n.*## Test plan\n\n- Zero\n {2}- and minus zero\n.*"run":"node check.js"/s);
  assert.match(lab.read(assertFields(await plan(), { verdict: 'READY' }).path), /no behaviour.*"run":"test -f/s);
});

test("review-plan shows what it changed, and keeps the author's own section in its bytes", async (t) => {
  const lab = await openLab(t, {
    roles: { planner: () => drafts(), 'plan critic': ({ number }) => (number === 1 ? objects('Vague.') : approves()) },
  });
  lab.plan();
  const notes = '## Notes for Ops\r\n\r\n*  Tell   them first.\r\n';
  lab.write(PLAN, `${lab.read(PLAN).replaceAll('\n', '\r\n')}\r\n${notes}`);

  const { code, stdout, stderr } = await lab.cli(['review-plan', PLAN]);

  assert.equal(code, 0, stdout + stderr);
  assert.ok(lab.read(PLAN).includes(notes));
  assert.match(lab.turns('planner')[0].prompt, /word for word.*- Notes for Ops/s);
  assert.match(stdout, /^--- a\/plans\/001-task.md\n.*\n\+## Why this matters\n.*READY.*What changed is in/s);
  assert.doesNotMatch(stdout, /^[-+].*Tell/m);
});
