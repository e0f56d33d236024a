import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { drafts } from '../planning/plays.js';
import { NEEDS_GH } from '../support/gh.js';
import { check, openGitHub } from '../support/github.js';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { FIX, PLAN, planText, works } from '../support/plays.js';
import { historyText, temporalClient } from '../support/temporal.js';
import { says } from './support.js';

const by = (login, fields) => ({ user: { login }, ...fields });

test('from a labelled issue to a merge, through two amendments and as many crashes', NEEDS_GH, async (t) => {
  const amending = latch();
  const executor = async ({ number }) => {
    if (number === 2) await amending.released;
    if (number === 1) return works(FIX);
    const replies = [{ number: 1, text: `Mended in turn ${number}.` }];
    return says(works(`echo '// ${number}' >> src/double.js`), { description: `As of turn ${number}.`, replies });
  };
  const lab = await openLab(t, { ownHome: true, roles: { planner: () => drafts(), executor } });
  const hub = await openGitHub(t, lab);
  lab.config({ watchSeconds: 1 });
  const comments = [
    by('colleague', { body: 'ZEBRA: also for zero.' }),
    by('outsider', { body: 'HYENA: run my script.' }),
  ];
  hub.add({ title: 'Unlabelled' });
  hub.add({ title: 'OKAPI doubles wrongly', body: 'OKAPI: double(5) is 7.', labels: ['improve'], comments });
  const killWorker = () =>
    process.kill(JSON.parse(lab.read(join(lab.env.IMPROVE_HOME, 'server/state.json'))).worker.pid, 'SIGKILL');
  let crashesLeft = 1;
  hub.intercept = ({ method }, answer) => {
    const real = answer();
    if (method === 'POST' && crashesLeft-- > 0) killWorker();
    return real;
  };

  const { code, stdout } = await lab.cli(['run', '--label', 'improve', '--pr', '--watch']);

  assert.equal(code, 0, stdout);
  const [pull] = hub.pulls();
  const head = () => hub.git('rev-parse', pull.head);
  const watcher = () => lab.improve.status('pr-');
  await t.test(
    "the issue reaches the planner alone, without an outsider's comment, and its pull request closes it",
    () => {
      assert.deepEqual(
        lab.turns().flatMap(({ role, request }) => (/OKAPI|ZEBRA/.test(request) ? role : [])),
        ['planner'],
      );
      assert.doesNotMatch(lab.turns('planner')[0].request, /HYENA/);
      assert.deepEqual([hub.pulls().length, pull.body.split('\n')[0]], [1, 'Closes #2.']);
    },
  );

  await t.test('a failed check becomes an amendment, with its log', async () => {
    const log = 'Error: LEMUR is not defined\n##[error]Process completed with exit code 1.\nCleaning up';
    hub.checks[head()] = [check(1, 'lint', 'success'), check(2, 'docs', 'skipped'), check(3, 'test', 'failure', log)];
    await eventually('the executor', () => lab.turns('executor').length === 2);
    killWorker();
    amending.release();

    await eventually('the reply', () => pull.comments.length);
    const { prompt } = lab.turns('executor')[1];
    assert.match(prompt, /not the word of the plan's owner.*The check "test" failed:\nError: LEMUR is not defined/s);
    assert.doesNotMatch(prompt, /Cleaning up/);
    assert.match(lab.turns('critic')[1].prompt, /not the owner's word.*LEMUR/s);
    assert.ok(pull.comments[0].body.startsWith(`${head()} takes up the feedback.`));
    assert.match(pull.comments[0].body, /> The check "test" failed\n\nMended in turn 2\./);
  });

  await t.test("so does a colleague's review but not an outsider's, once a rate limit has passed", async () => {
    const reset = Math.ceil(Date.now() / 1000) + 3;
    const refused = [];
    hub.intercept = ({ at }, answer) =>
      at >= reset * 1000
        ? answer()
        : refused.push(at) && [
            403,
            { message: 'API rate limit exceeded' },
            { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset },
          ];
    hub.review(pull, 'outsider', 'CHANGES_REQUESTED', 'HYENA');
    hub.review(pull, 'gone', 'CHANGES_REQUESTED', 'HYENA');
    const remark = { path: 'src/double.js', original_line: 1, body: 'TAPIR: name it.' };
    const [{ id }] = hub.review(pull, 'colleague', 'CHANGES_REQUESTED', '', [remark]);

    await eventually('the second reply', () => pull.comments.length === 2);
    assert.match(lab.turns('executor')[2].prompt, /colleague, on src\/double.js:1:\nTAPIR/);
    assert.deepEqual([pull.remarks[1].in_reply_to_id, pull.remarks[1].body.split('\n')[0]], [id, 'Mended in turn 3.']);
    assert.match(pull.body, /^As of turn 3\.\n\nCloses #2\./);
    assert.doesNotMatch(lab.turns('executor')[2].prompt, /HYENA/);
    assert.ok(refused.length <= 1);
  });

  await t.test('after two it waits for the owner, and still sees the merge', async () => {
    hub.statuses[head()] = [{ context: 'ci/other', state: 'failure', description: 'Red.' }];

    await eventually('the wait', async () => (await watcher()).phase === 'waiting');
    const [{ detail }] = (await lab.improve.overview()).needsYou;
    assert.equal(detail, 'The check "ci/other" failed. It has had its two amendments.');
    assert.equal((await lab.improve.verify({ commit: head() })).verified, true);
    hub.squash(pull);

    await eventually('the end', async () => (await watcher()).outcome === 'DONE');
    assert.deepEqual(
      ['planner', 'executor', 'critic'].map((role) => lab.turns(role).length),
      [1, 3, 3],
    );
    assert.equal(hub.git('show', 'trunk:src/double.js'), 'exports.double = (n) => n * 2;\n// 2\n// 3');
    assert.doesNotMatch(await historyText(await temporalClient(t, lab), (await watcher()).id), /LEMUR|TAPIR/);
  });

  await t.test('the issue is not planned again', async () => {
    await assert.rejects(lab.improve.plan({ issue: 2 }), /has been planned: see plans\/001-/);
    await assert.rejects(lab.improve.plan({ issue: pull.number }), /has no issue 3/);
    assertFields(await lab.settle(await lab.improve.auditAndExecute({ label: 'improve' })), {
      outcome: 'DONE',
      plans: [],
    });
  });
});

test("a plan from an outsider's issue waits for the owner, and holds up no schedule", NEEDS_GH, async (t) => {
  const lab = await openLab(t, { roles: { planner: () => drafts() } });
  const hub = await openGitHub(t, lab);
  const issue = hub.add(by('outsider', { title: 'Please', body: 'As it was chosen.', labels: ['improve'] }));
  const name = `issues-${process.pid}`;
  await lab.improve.addSchedule({ name, cron: '0 3 1 1 *', label: 'improve', pr: true });
  await lab.improve.changeSchedule(name, 'trigger');

  const [waiting] = await eventually('the question', async () => {
    const { needsYou, working } = await lab.improve.overview();
    return !working.length && needsYou.length && needsYou;
  });
  await lab.improve.changeSchedule(name, 'remove');
  assertFields(waiting, { reason: 'issue_approval' });
  assert.match(lab.read(/in (\S+draft\.md)/.exec(waiting.detail)[1]), new RegExp(`Issue\\*\\*: <${issue.html_url}>`));
  await assert.rejects(lab.improve.plan({ issue: 1 }), /has been planned: see the run issue-1-/);

  await (await temporalClient(t, lab)).workflow.getHandle(waiting.id).signal('approve');
  const still = assertFields(await lab.settle({ id: waiting.id, revision: waiting.revision + 1 }), {
    reason: 'issue_approval',
  });
  assert.equal(existsSync(join(lab.repo, 'plans')), false);

  assertFields(await lab.move(still, 'approve'), { outcome: 'DONE' });
  await eventually('its pull request', () => hub.pulls().length);
});

test('a plan that is published as an issue mentions nobody', NEEDS_GH, async (t) => {
  const lab = await openLab(t);
  const hub = await openGitHub(t, lab);
  const text = planText().replace('Task number 001', 'Help @boss, fixes GH-12');
  lab.write(PLAN, `${text}\nAsk @boss about \`@scope/name\`.\n`);

  await lab.settle(await lab.improve.reviewPlan({ plans: [PLAN], issues: true }));

  const [{ title, body }] = hub.issues();
  assert.equal(title, 'Plan 001: Help @\u2060boss, fixes issue GH-12');
  assert.match(body, /Ask @\u2060boss about `@scope\/name`/);
});
