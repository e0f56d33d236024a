import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { Home } from '../../dist/src/system/store/home.js';
import { forgetSchedule, saveSchedule } from '../../dist/src/system/store/schedules.js';
import { NEEDS_GH } from '../support/gh.js';
import { openGitHub } from '../support/github.js';
import { assertFields, eventually, latch, openLab, troubles } from '../support/lab.js';
import { approveThroughThePort, historyText, temporalClient } from '../support/temporal.js';
import { BUG, CHECK, drafts, finds, LOOP, lead, quoted, surveys, vets } from './plays.js';

const asked = (lab, { id, revision }) =>
  lab.improve.follow(id, { from: revision, until: ({ phase }) => phase === 'waiting' || phase === 'finished' });

test('improve run goes from an audit to a commit, and the next night does not pay for it again', async (t) => {
  const lab = await openLab(t, { roles: LOOP });
  const head = lab.git('rev-parse', 'HEAD');

  const { code, stdout, stderr } = await lab.cli(['run', 'quick']);

  assert.equal(code, 0, stdout + stderr);
  const loop = await lab.improve.status(/^audit-run-\S+/m.exec(stdout)[0]);
  assertFields(loop, {
    outcome: 'DONE',
    choice: { numbers: [1], by: 'default' },
    next: `improve report ${loop.batch}`,
  });
  const { parent, runs } = await lab.improve.status(loop.batch);
  assert.equal(parent, loop.id);
  assert.equal(lab.git('show', `${runs[0].checkpoint}:src/double.js`), 'exports.double = (n) => n * 2;');
  assert.deepEqual(troubles(runs[0]), []);
  assert.deepEqual([lab.git('rev-parse', 'HEAD'), lab.git('status', '--porcelain')], [head, '?? plans/']);
  assert.match(lab.read('plans/README.md'), /\[001\]\(001-make-double-multiply.md\).*IMPLEMENTED/);
  assert.match(stdout, /src\/double.js:1.*Not audited.*Nobody chose.*READY.*improve report batch-/s);
  assert.equal(lab.turns('plan critic').length, 2);
  assert.equal(lab.turns('executor')[0].model, 'gpt-5.6-luna');
  for (const { role, sandbox } of lab.turns()) assert.equal(sandbox === 'read-only', role !== 'executor', role);

  const client = await temporalClient(t, lab);
  const schedule = `nightly-${loop.id}`;
  saveSchedule(new Home(lab.env), { name: schedule, repository: lab.repo, options: {}, audit: ['bugs'], env: lab.env });
  t.after(() => forgetSchedule(new Home(lab.env), schedule));
  const args = [{ repository: lab.repo, schedule }];
  const night = await client.workflow.execute('auditAndExecute', { taskQueue: 'improve', workflowId: schedule, args });
  assertFields(night, { outcome: 'DONE', batch: null });
  assertFields(night.audit.dropped[0], { reason: 'already_planned', detail: 'plans/001-make-double-multiply.md' });
  assert.equal(lab.turns('vetter').length, 1);
});

test('an audit drops invented evidence, survives a wrong answer and lets no secret out', NEEDS_GH, async (t) => {
  const [password, phrase] = ['x7Kq92mWp4Lz8RtB', 'swordfish'];
  const leak = `It is ${password}, or else ${phrase}.`;
  const assigned = { file: 'src/db.js', line: 9, quote: `const password = '${password}';` };
  const leads = [
    lead({ title: 'Invented', evidence: [{ ...BUG, quote: 'eval(input)' }] }),
    lead({ title: 'Outside', evidence: [{ ...BUG, file: '../repo/src/double.js' }] }),
    lead({ title: 'One case only', category: 'tests', evidence: [CHECK] }),
    lead({ title: 'Add triple', category: 'direction' }),
    // The second quote has a Cyrillic letter.
    lead({ impact: 'MEDIUM', evidence: [BUG, { ...CHECK, quote: '.d\u043euble(5), 10)' }] }),
    lead({
      title: `Committed ${password}`,
      category: 'security',
      exposesSecret: true,
      evidence: [{ file: 'src/db.js', line: 2, quote: `const pin = '${phrase}'` }, assigned],
      consequence: leak,
    }),
  ];
  const rulings = { tests: { verdict: 'BY_DESIGN', reason: 'It is a smoke test.' }, security: { needs: [3] } };
  const lab = await openLab(t, {
    roles: {
      surveyor: () =>
        surveys({ summary: leak, tradeoffs: [{ decision: 'Made up', source: { ...BUG, quote: 'on purpose' } }] }),
      'audit scout': () => finds(...leads),
      vetter: (turn) => vets(turn, ({ category }) => rulings[category]),
      planner: (turn) =>
        quoted(turn, 'finding').category === 'bugs'
          ? drafts()
          : drafts({ title: `Remove ${password}`, why: leak, excerpts: [{ ...assigned, note: leak }] }),
    },
  });
  lab.write('src/db.js', `const password = '${password}';\nconst pin = '${phrase}';\n`);
  lab.write('plans/pricing.csv', 'free,0\n');
  lab.commit();
  const { issues } = await openGitHub(t, lab, { isPrivate: false });

  const waiting = await asked(lab, await lab.improve.audit({ wait: 30, issues: true }));

  assertFields(waiting, { reason: 'choice', moves: ['answer'] });
  const { findings, dropped } = waiting.audit;
  assert.deepEqual(
    findings.map(({ category, needs, evidence }) => [category, needs, evidence.at(-1)]),
    [
      ['security', [2], 'src/db.js:1'],
      ['bugs', [], 'src/double.js:1'],
      ['direction', [], 'src/double.js:1'],
    ],
  );
  assert.deepEqual(
    dropped.map(({ title, reason }) => `${title}: ${reason}`),
    ['One case only: by_design', 'Invented: no_evidence', 'Outside: no_evidence'],
  );
  assert.doesNotMatch(lab.turns('vetter')[0].prompt, /Invented|Made up/);

  const wrong = await lab.cli(['answer', waiting.id, '7']);
  assert.equal(wrong.code, 3);
  assert.match(wrong.stdout, /"7" names no finding.*Findings.*Direction.*Set aside/s);

  const client = await temporalClient(t, lab);
  const { revision } = await lab.improve.status(waiting.id);
  await client.workflow.getHandle(waiting.id).signal('answer', '1');
  const sensitive = await lab.settle({ id: waiting.id, revision: revision + 1 });
  assertFields(sensitive, { reason: 'sensitive_issue', choice: { numbers: [2, 1], by: 'person' } });
  assert.equal(issues().length, 1, 'only the harmless plan is public so far');

  const askingStill = assertFields(await approveThroughThePort(t, lab, sensitive), { reason: 'sensitive_issue' });
  assert.equal(issues().length, 1, 'a bare approval publishes nothing');

  const done = assertFields(await lab.move(askingStill, 'approve'), { outcome: 'DONE' });
  assert.deepEqual(
    done.plans.map(({ issue }) => issue),
    issues().map(({ html_url }) => html_url),
  );
  assert.match(lab.read('advisor-plans/002-remove-redacted.md'), /Depends on\*\*: 001.*password = '\[redacted\]'/s);
  assert.deepEqual(readdirSync(`${lab.repo}/plans`), ['pricing.csv']);

  const written = readdirSync(`${lab.repo}/advisor-plans`).map((name) => name + lab.read(`advisor-plans/${name}`));
  const outputs = [done, wrong, written, issues(), await historyText(client, done.id)];
  assert.doesNotMatch(JSON.stringify(outputs), new RegExp(`${password}|${phrase}`, 'i'));
  assert.doesNotMatch(JSON.stringify(await lab.improve.logs(done.id)), new RegExp(password));

  const again = await lab.settle(await lab.improve.audit({ choose: 'none' }));
  assert.deepEqual(
    again.audit.dropped.map(({ reason }) => reason),
    ['no_evidence', 'no_evidence', 'rejected_before', 'already_planned', 'already_planned'],
  );
  assert.match(lab.turns('audit scout')[1].prompt, /One case only: It is a smoke test/);
});

test('a worker killed mid-audit repeats no scout, and a malformed reply costs only its own', async (t) => {
  const held = latch();
  const lab = await openLab(t, {
    ownHome: true,
    roles: {
      ...LOOP,
      'audit scout': async ({ prompt, transcript }) => {
        if (transcript.includes('**`docs`.**')) return { reply: 'All is well.' };
        await held.released;
        return prompt.includes('**`bugs`.**') ? finds(lead()) : finds(lead({ category: 'tests', evidence: [CHECK] }));
      },
      planner: () => ({ reply: { blocked: 'Only the owner knows.', plan: null } }),
    },
  });
  lab.git('switch', '-qc', 'feature');
  lab.write('check.js', `${lab.read('check.js').trim()} // checked\n`);
  lab.commit();

  const started = await lab.improve.audit({ audit: ['deep', 'branch', 'bugs', 'tests', 'docs'], wait: 0.01 });
  await eventually('the scouts', () => lab.turns('audit scout').length >= 3);
  process.kill((await lab.improve.up()).workerPid, 'SIGKILL');
  held.release();

  const waiting = assertFields(await lab.settle(started), { reason: 'audit_inconclusive', moves: ['recover'] });
  assert.match(waiting.detail, /audit scout replied with something other than JSON/);
  const done = await lab.move(waiting, 'recover');

  assert.equal(lab.turns('audit scout').length, 6, 'only the malformed one was asked again');
  assert.equal(lab.turns('surveyor').length, 1);
  assertFields(done, { outcome: 'BLOCK', reason: 'plan_blocked', choice: { numbers: [1, 2], by: 'default' } });
  assert.deepEqual(
    done.audit.findings.map(({ origin }) => origin),
    ['pre-existing', 'introduced'],
  );
  assert.ok(done.audit.notAudited.includes('docs: its scout gave no usable report.'));
  assertFields(done.plans[0], { verdict: 'BLOCKED', detail: 'Only the owner knows.' });
  assert.equal(existsSync(`${lab.repo}/plans`), false);
});

test('cancelling the loop ends its batch and its runs, and keeps the plans', async (t) => {
  const lab = await openLab(t, { roles: { ...LOOP, executor: () => latch().released } });
  const { id } = await lab.improve.auditAndExecute({ audit: ['quick'] });
  await eventually('the executor', () => lab.turns('executor').length, 180);

  const { batch } = assertFields(await lab.improve.cancel(id), { outcome: 'CANCELLED' });

  const { runs } = assertFields(await lab.improve.status(batch), { outcome: 'CANCELLED' });
  assertFields(runs[0], { outcome: 'CANCELLED' });
  assert.match(lab.read('plans/README.md'), /001.*TODO/);
});

test('what could never work is refused before a token is spent', async (t) => {
  const lab = await openLab(t, { roles: LOOP });
  await assert.rejects(lab.improve.audit({ audit: ['thorough'] }), /does not know "thorough"/);
  await assert.rejects(lab.improve.audit({ audit: ['branch'] }), /changes nothing since trunk/);
  await assert.rejects(lab.improve.plan({ description: ' ' }), /Describe the change/);
  await assert.rejects(lab.improve.audit({ issues: true }), /has no remote to push to.*git remote add/);
  lab.git('remote', 'add', 'origin', lab.root);
  await assert.rejects(lab.improve.plan({ issue: 1 }), /"origin" is not a repository on GitHub/);
  lab.write('poetry.lock', '[[package]]\n');
  lab.commit();
  await assert.rejects(lab.improve.auditAndExecute(), /--setup "poetry install"/);

  lab.config({ setup: [], gates: ['node check.js'] });
  const stopped = await lab.settle(await lab.improve.auditAndExecute());
  assertFields(stopped, { outcome: 'STOPPED', reason: 'environment_preflight_failed' });
  assert.match(stopped.detail, /no plan could pass/);
  assert.deepEqual(lab.turns(), []);
});

test('each recovery from a spent budget allows the first budget again, and no more', async (t) => {
  const lab = await openLab(t, { roles: LOOP });
  const spentOf = ({ usage }) => usage.inputTokens + usage.outputTokens;
  const first = assertFields(await lab.settle(await lab.improve.audit({ audit: ['quick'], budget: 1500 })), {
    reason: 'token_budget_exhausted',
  });

  const second = assertFields(await lab.move(first, 'recover'), {
    reason: 'token_budget_exhausted',
    budget: spentOf(first) + 1500,
  });

  assertFields(await lab.improve.move(second.id, 'recover').then((moved) => lab.settle(moved)), {
    budget: spentOf(second) + 1500,
  });
});
