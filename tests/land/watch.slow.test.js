import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Home } from '../../dist/src/system/store/home.js';
import { notePublished } from '../../dist/src/system/store/pull-requests.js';
import { RunRecord } from '../../dist/src/system/store/records.js';
import { NEEDS_GH } from '../support/gh.js';
import { check, openGitHub } from '../support/github.js';
import { assertFields, eventually } from '../support/lab.js';
import { works } from '../support/plays.js';
import { openBacklog, says } from './support.js';

const TEMPLATE = '## Why\n<!-- Say why. -->\n\n## Checklist\n- [ ] I have tested it';
const MINOR = { severity: 'MINOR', file: '001.txt', line: 1, problem: 'Call it `mine`.', fix: 'Rename it.' };

test("a pull request reads as a colleague's, and is watched to its end", NEEDS_GH, async (t) => {
  const script = [
    says(works('echo ours > 001.txt'), {
      title: 'Add the file for @boss, fixes #7',
      description: 'Nothing read `001.txt`. Closes GH-12, as @boss asked.\n\n- [x] I have tested it',
    }),
    says(works(), { replies: [{ number: 1, text: 'Because the reader expects `ours`.' }] }),
    says(works('echo both > 001.txt'), { title: 'fix: add the file', description: 'It holds both words.' }),
  ];
  const plays = { '001': ({ number }) => script[number - 1] };
  const critic = () => ({ reply: { verdict: 'APPROVE', findings: [MINOR] } });
  const lab = await openBacklog(t, { '001': {} }, { plays, roles: { critic } });
  lab.write('.github/pull_request_template.md', TEMPLATE);
  lab.write('.commitlintrc.json', '{}');
  const start = lab.commit();
  const hub = await openGitHub(t, lab);
  lab.config({ watchSeconds: 1, pullRequests: { labels: ['robot'], reviewers: ['outsider'] } });
  const run = await lab.run();

  const landing = await lab.cli(['land', '001', '--pr', '--draft', '--watch', '--json']);

  assert.equal(landing.code, 0, landing.stdout + landing.stderr);
  const [pull] = hub.pulls();
  const head = () => hub.git('rev-parse', pull.head);
  const turns = () => ['executor', 'critic'].map((role) => lab.turns(role).length);
  const { id } = (await lab.improve.list()).find(({ url, repository }) => url && repository === lab.repo);
  const watcherOnce = (what, holds) =>
    eventually(what, async () => {
      const status = await lab.improve.status(id);
      return holds(status) && status;
    });

  await t.test('it is a draft in the template, which mentions nobody, closes nothing and ticks no box', () => {
    assert.deepEqual([pull.draft, pull.labels], [true, ['robot']]);
    assert.match(pull.body, /^## Why\n<!-- Say why\. -->\n\nNothing read `001\.txt`\..*- \[ \] I have.*Evidence/s);
    assert.doesNotMatch(pull.body, /^- \[x\]/m);
    for (const text of [pull.title, pull.body, hub.git('log', '-1', '--format=%B', pull.head)]) {
      assert.match(text, /boss/);
      assert.doesNotMatch(text, /@boss|fixes #7|Closes GH-12/);
    }
  });

  await t.test('a commit rule that is not kept, and a reviewer who cannot be asked, are warnings', () => {
    assert.match(landing.json.warnings.join('\n'), /did not get its reviewers.*collaborators.*\n.*commitlint/);
  });

  await t.test("the report shows a finding's code as code", async () => {
    assert.match((await lab.cli(['report', '001'])).stdout, /Call it `mine`\./);
  });

  await t.test('what the change did not cause is told to the owner while it lasts, and costs no turn', async () => {
    hub.checks[head()] = [check(1, 'test', 'cancelled')];
    await watcherOnce('the cancelled check', ({ detail }) => detail === 'The check "test" ended as cancelled.');
    const { needsYou, pullRequests } = await lab.improve.overview();
    assert.deepEqual([needsYou.map((view) => view.id), pullRequests], [[id], []]);

    hub.checks[start] = [check(2, 'test', 'failure')];
    hub.checks[head()].push(check(3, 'test', 'failure'));
    await watcherOnce('the new reason', ({ detail }) => detail === 'The check "test" fails on trunk too.');

    hub.checks[head()].push(check(4, 'test', 'success'));
    await watcherOnce('the end of the wait', ({ phase }) => phase === 'watching');
    assert.deepEqual(turns(), [1, 1]);
  });

  await t.test('so is a sign-in that has expired', async () => {
    hub.intercept = () => [401, { message: 'Bad credentials' }];
    const waiting = await watcherOnce('the wait', ({ phase }) => phase === 'waiting');
    hub.intercept = (_request, answer) => answer();

    assert.match(waiting.detail, /gh auth login/);
    await watcherOnce('the end of the wait', ({ phase }) => phase === 'watching');
  });

  await t.test('a question is answered in its thread, with no commit', async () => {
    const before = head();
    const remark = { path: '001.txt', line: 1, diff_hunk: '@@ -0,0 +1 @@\n+ours', body: 'Why this word?' };
    const [asked] = hub.review(pull, 'colleague', 'COMMENTED', '', [remark, { ...remark, line: 2 }]);

    const reply = await eventually('the reply', () => pull.remarks[2]);

    assert.match(lab.turns('executor')[1].prompt, /1\. colleague, on 001\.txt:1:\nWhy this word\?.*\+ours/s);
    assert.deepEqual([reply.in_reply_to_id, reply.body.split('\n')[0]], [asked.id, script[1].reply.replies[0].text]);
    await watcherOnce('the next look', ({ phase }) => ['watching', 'waiting'].includes(phase));
    assert.deepEqual([head(), pull.comments, turns()], [before, [], [2, 1]]);
  });

  await t.test('a point that got no reply is for the owner, until its reviewer approves', async () => {
    await watcherOnce('the wait', ({ detail }) => detail === 'The executor did not reply to colleague, on 001.txt:2.');

    hub.review(pull, 'colleague', 'APPROVED', '');

    await watcherOnce('the end of the wait', ({ phase }) => phase === 'watching');
  });

  await t.test("a conflict is resolved, and the description follows around a person's tick", async () => {
    pull.body = pull.body.replace('- [ ]', '- [x]').replaceAll('\n', '\r\n');
    const theirs = hub.pushTo('trunk', '001.txt', 'theirs\n');

    const [note] = await eventually('the note', () => pull.comments.length && pull.comments);

    assert.ok(note.body.startsWith(`${head()} resolves the conflict.`), note.body);
    assert.deepEqual([hub.git('show', `${head()}:001.txt`), hub.git('rev-parse', `${head()}~`)], ['both', theirs]);
    assert.equal(await lab.verifies(head()), true);
    assert.equal(pull.title, 'fix: add the file');
    assert.match(pull.body, /^## Why\n<!-- Say why\. -->\n\nIt holds both words\.\n\n## Checklist\n- \[x\] I have/);
    assert.equal(pull.body.match(/\*\*Evidence\*\*/g).length, 1);
  });

  await t.test('a further conflict is for the owner, since both turns are spent', async () => {
    hub.pushTo('trunk', '001.txt', 'again\n');

    const waiting = await watcherOnce('the wait', ({ phase }) => phase === 'waiting');

    assertFields(waiting, { detail: 'It conflicts with its base. It has had its two amendments.' });
    assert.match(waiting.next, /^improve land \S+ --pr --resolve$/);
    assert.deepEqual(turns(), [3, 2]);
  });

  await t.test('a branch that someone has put back is not taken for a slow push for ever', async () => {
    const record = new RunRecord(new Home(lab.env), run.id);
    notePublished(record, { pushedAt: new Date(Date.now() - 3_600_000).toISOString() });
    hub.git('update-ref', `refs/heads/${pull.head}`, run.checkpoint);

    await watcherOnce('the old conflict', ({ detail }) => detail === 'It conflicts with trunk.');
  });

  await t.test('the watch ends when it is closed', async () => {
    pull.state = 'closed';

    assertFields(await watcherOnce('the end', ({ phase }) => phase === 'finished'), { reason: 'pull_request_closed' });
  });
});

test('a stack of pull requests reaches its target, however it is merged', NEEDS_GH, async (t) => {
  const lab = await openBacklog(t, { '001': {}, '002': { needs: '001' }, '003': { needs: '002' } });
  const hub = await openGitHub(t, lab);
  lab.config({ watchSeconds: 1 });
  const { code, stdout } = await lab.cli(['execute', '--pr', '--watch']);
  assert.equal(code, 0, stdout);
  const [first, second, third] = hub.pulls();
  const own = async () => (await lab.improve.list()).filter(({ repository }) => repository === lab.repo);
  const watchers = async () => (await own()).filter(({ kind }) => kind === 'watch');
  const plansIn = async (group) => (await lab.improve.overview())[group].map(({ plan }) => plan.id).sort();

  await t.test('one that was closed with the branch below it gets a new pull request', async () => {
    hub.squash(first);
    hub.deleteBranch(first.head);

    const anew = await eventually('the new pull request', () => hub.pulls()[3]);

    assert.deepEqual([second.state, anew.head, anew.base], ['closed', second.head, 'trunk']);
    assert.equal(hub.git('diff', '--name-only', 'trunk', anew.head), '002.txt');
    const isRestacked = () => hub.git('rev-parse', `${third.head}~`) === hub.git('rev-parse', second.head);
    await eventually('the one above to follow', isRestacked);
    await eventually('quiet', async () => (await own()).every(({ phase }) => ['finished', 'watching'].includes(phase)));
  });

  await t.test('one that is merged into the one below has landed only when the target has it', async () => {
    hub.squash(third);

    await eventually('the merge to be seen', async () =>
      (await lab.cli(['status'])).stdout.includes(`It was merged into ${second.head}, and has not reached its target.`),
    );
    assert.deepEqual([await plansIn('landed'), await plansIn('pullRequests')], [['001'], ['002', '003']]);

    hub.squash(hub.pulls()[3]);
    await eventually('the end', async () => (await watchers()).every(({ outcome }) => outcome === 'DONE'));
    assert.deepEqual([await plansIn('landed'), hub.pulls().length], [['001', '002', '003'], 4]);
    assert.equal(lab.turns('executor').length, 3);
  });
});
