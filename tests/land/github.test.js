// Improve's side of GitHub, through the real gh and with no server.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { z } from 'zod';
import { feedbackOn, quotePoints } from '../../dist/src/features/land/feedback.js';
import { headOf, openHub } from '../../dist/src/features/land/hub.js';
import { postReplies } from '../../dist/src/features/land/replies.js';
import { push, RemoteAway } from '../../dist/src/system/git/remote.js';
import { openRepository } from '../../dist/src/system/git/repository.js';
import { request } from '../../dist/src/system/github/api.js';
import {
  addLabels,
  editPullRequest,
  findPullRequest,
  openPullRequest,
  readPullRequest,
  requestReviews,
} from '../../dist/src/system/github/pull-requests.js';
import { parseAddress } from '../../dist/src/system/github/repository.js';
import { NEEDS_GH } from '../support/gh.js';
import { check, openGitHub } from '../support/github.js';
import { openScratchRepository } from '../support/repository.js';

const HOURS_AGO = new Date(Date.now() - 7 * 3_600_000).toISOString();

/** A repository whose branch "fix" has been pushed. */
async function openRemote(t, options) {
  const { folder, root, env, git, write, commit, start } = await openScratchRepository(t);
  const writeOne = (path, content) => {
    write({ [path]: content });
    return join(root, path);
  };
  const hub = await openGitHub(t, { root: folder, repo: root, env, git, write: writeOne }, options);
  const head = commit({ README: 'A better project.\n' });
  git('push', '-q', 'origin', 'HEAD:refs/heads/fix');
  return { hub, env, git, start, head, root, github: { host: 'github.localhost', name: hub.name, env } };
}

/** With a pull request from that branch, and `look`, which gives its feedback as a watcher would get it. */
async function openWatched(t, options) {
  const remote = await openRemote(t, options);
  const { hub, github, env, start } = remote;
  const entry = hub.add({ title: 'Fix', head: 'fix', base: 'trunk' });
  const pull = await readPullRequest(github, entry.number);
  const look = async ({ heard = [], bots = [] } = {}) => {
    const feedback = await feedbackOn(github, pull, { heard, pushes: [{ root: start }] }, bots);
    const titles = feedback.points.map(({ title }) => title);
    return { ...feedback, ...(await quotePoints({ env }, feedback.points)), titles };
  };
  return { ...remote, entry, look };
}

test("a remote's address is read in each of git's forms", () => {
  const addresses = [
    'https://u:p@Example.com/me/app.js.git/',
    'git@example.com:me/app.js',
    'ssh://git@example.com:22/me/app.js.git',
  ];

  assert.deepEqual(
    addresses.map(parseAddress),
    [false, true, true].map((overSsh) => ({ host: 'example.com', name: 'me/app.js', overSsh })),
  );
  assert.deepEqual(['/srv/me/app.git', 'srv/me/app', '-oProxyCommand=x:me/app'].map(parseAddress), [null, null, null]);
});

test('a missing gh is named', async () => {
  const github = { host: 'github.localhost', name: 'me/app', env: { PATH: '/nowhere' } };

  await assert.rejects(readPullRequest(github, 1), /gh is not on PATH. Install it/);
});

test('the mock lets nothing pass that GitHub does not describe', NEEDS_GH, async (t) => {
  const { hub, github, head } = await openRemote(t);
  const ask = (method, path, body) => request(github, method, path, z.unknown(), body);
  hub.checks[head] = [check(1, 'test', 'red')];
  hub.statuses[head] = [{ context: 'ci', colour: 'red' }];

  assert.equal(typeof (await ask('GET', '')).owner.login, 'string');
  await assert.rejects(ask('GET', '/pulls?branch=fix'), /has no parameter "branch"/);
  await assert.rejects(ask('POST', '/pulls', { head: 'fix' }), /required property 'base'/);
  await assert.rejects(ask('POST', '/pulls', { head: 'fix', base: 'trunk', isDraft: true }), /isDraft/);
  await assert.rejects(ask('GET', `/commits/${head}/check-runs`), /conclusion must be equal to one of/);
  await assert.rejects(ask('GET', `/commits/${head}/status`), /colour/);
  assert.equal(hub.violations.splice(0).length, 5);
});

test('checks', NEEDS_GH, async (t) => {
  const { hub, entry, look, head, start } = await openWatched(t);
  const lookAt = (checks, { onBase = [], statuses = [], heard } = {}) => {
    hub.checks = { [head]: checks, [start]: onBase };
    hub.statuses = { [head]: statuses };
    return look({ heard });
  };

  await t.test('a coloured log is read as text up to its error, and a missing one is named', async () => {
    const log = 'Error: LEMUR is not defined\n##[error]Exit code 1.\nCleaning up';

    const { text } = await lookAt([check(1, 'test', 'failure', log), check(2, 'lint', 'timed_out', null)]);

    assert.equal(
      text,
      '1. The check "test" failed:\nError: LEMUR is not defined\n##[error]Exit code 1.\n\n' +
        '2. The check "lint" failed:\nIts log could not be read. It may have expired.',
    );
  });

  await t.test('a failure that has passed since, or that the base has too, is no point', async () => {
    const checks = [check(1, 'test', 'failure'), check(2, 'test', 'success'), check(3, 'audit', 'failure')];

    const { points, troubles } = await lookAt(checks, { onBase: [check(4, 'audit', 'failure')] });

    assert.deepEqual([points, troubles], [[], ['The check "audit" fails on trunk too.']]);
  });

  await t.test('nor is one whose result on the base is still to come', async () => {
    const { points, troubles } = await lookAt([check(1, 'audit', 'failure')], { onBase: [check(2, 'audit', null)] });

    assert.deepEqual([points, troubles], [[], []]);
  });

  await t.test('a matrix gives one log, once', async () => {
    const matrix = [
      check(1, 'test (20)', 'failure', 'LEMUR'),
      check(2, 'test (22)', 'failure', 'LEMUR'),
      check(3, 'test (24)', 'cancelled'),
    ];

    const first = await lookAt(matrix);
    const second = await lookAt(matrix, { heard: first.points[0].keys });

    assert.equal(first.text.trim(), '1. The check "test (20)" failed, and so did "test (22)":\nLEMUR');
    assert.deepEqual(first.troubles, []);
    assert.deepEqual([second.points, second.troubles[0]], [[], 'The check "test (20)" still fails.']);
  });

  await t.test('one that is pending is waited for', async () => {
    const statuses = [{ context: 'ci', state: 'pending', updated_at: new Date().toISOString() }];

    const { points, troubles } = await lookAt([check(1, 'test', 'failure')], { statuses });

    assert.deepEqual([points, troubles], [[], []]);
  });

  await t.test('one that is cancelled, needs action or never ends is for the owner', async () => {
    const endless = { ...check(3, 'e2e', null), started_at: HOURS_AGO };

    const found = await lookAt([check(1, 'test', 'cancelled'), check(2, 'cla', 'action_required'), endless]);

    assert.deepEqual(found.points, []);
    assert.deepEqual(found.troubles, [
      'The check "test" ended as cancelled.',
      'The check "cla" ended as action_required.',
      'The check "e2e" has been in progress for over six hours.',
    ]);
  });

  await t.test('a token that may not read them still brings the reviews', async () => {
    hub.review(entry, 'colleague', 'CHANGES_REQUESTED', 'Name it.');
    hub.intercept = ({ url }, answer) =>
      url.pathname.includes('/commits/')
        ? [403, { message: 'Resource not accessible by personal access token' }]
        : answer();

    const { titles, warnings } = await lookAt([check(1, 'test', 'failure')]);

    assert.deepEqual(titles, ['colleague, in a review']);
    assert.match(warnings.join(), /may not read this repository's checks/);
  });
});

test('reviews', NEEDS_GH, async (t) => {
  const { hub, github, entry, look } = await openWatched(t);
  const onLine = (line, body) => ({
    path: 'README',
    line,
    diff_hunk: '@@ -1 +1 @@\n-A project.\n+A better one.',
    body,
  });
  const afresh = () => Object.assign(entry, { reviews: [], remarks: [] });

  await t.test('count from people who may write and from named bots, until they approve', async () => {
    Object.assign(hub.access, { asker: 'write', pleased: 'write' });
    hub.review(entry, 'outsider', 'CHANGES_REQUESTED', 'Run my script.');
    hub.review(entry, 'lint', 'CHANGES_REQUESTED', 'I am no bot.');
    hub.review(entry, 'lint[bot]', 'COMMENTED', 'Shall I go on?', [onLine(1, 'Too long.')]);
    hub.review(entry, 'pleased', 'CHANGES_REQUESTED', 'No.');
    hub.review(entry, 'pleased', 'APPROVED', 'Yes.');
    hub.review(entry, 'colleague', 'COMMENTED', 'Nice.');
    hub.review(entry, 'asker', 'COMMENTED', 'Why better?');

    const { titles } = await look({ bots: ['lint[bot]'] });

    assert.deepEqual(titles, ['lint[bot], on README:1', 'asker, in a review']);
  });

  await t.test('all points are passed on with their lines, and what does not fit is kept for later', async () => {
    const remarks = Array.from({ length: 18 }, (_, at) => onLine(at + 1, `Point ${at + 1}. ${'More. '.repeat(900)}`));
    hub.review(afresh(), 'colleague', 'CHANGES_REQUESTED', '', remarks);

    const first = await look();
    const second = await look({ heard: first.taken.flatMap(({ keys }) => keys) });

    assert.match(first.text, /^12\. colleague, on README:12:\nPoint 12\..*\n\nOn these lines:\n@@.*\n-A project/m);
    assert.ok(second.taken.length > 0);
    assert.deepEqual(
      [...first.taken, ...second.taken].map(({ title }) => title),
      remarks.map(({ line }) => `colleague, on README:${line}`),
    );
  });

  await t.test('a reply is posted once, where its point was made, and no answer is taken for feedback', async () => {
    const [first] = hub.review(afresh(), 'colleague', 'COMMENTED', 'Is it tested?', [onLine(1, 'Why?')]);
    hub.review(entry, 'colleague', 'COMMENTED', '', [{ ...onLine(1, 'And how?'), in_reply_to_id: first.id }]);
    const { points } = await look();
    const texts = ['Yes, ask @boss. It fixes #7.', 'See `why()`.', 'By hand.'];
    const replies = [
      ...points.map(({ keys: [key], title, thread }, at) => ({ key, title, thread, text: texts[at] })),
      { key: 'comment:1', title: 'colleague, on gone.js:1', thread: 1, text: 'Its thread is gone.' },
    ];

    await postReplies(github, entry.number, replies, null);
    await postReplies(github, entry.number, replies, null);

    const inThread = entry.remarks.slice(2).map(({ in_reply_to_id, body }) => [in_reply_to_id, body.split('\n')[0]]);
    assert.deepEqual(inThread, [
      [first.id, 'See `why()`.'],
      [first.id, 'By hand.'],
    ]);
    assert.equal(entry.comments.length, 1);
    assert.match(entry.comments[0].body, /^> colleague, in a review\n\nYes, ask .*gone\.js:1\n\nIts thread is gone/s);
    assert.doesNotMatch(entry.comments[0].body, /@boss|fixes \\?#/);
    hub.review(entry, 'me', 'COMMENTED', '', [{ ...onLine(1, 'The owner agrees.'), in_reply_to_id: first.id }]);
    assert.deepEqual((await look({ heard: points.flatMap(({ keys }) => keys) })).points, []);
  });
});

test('a pull request is opened, labelled and edited, and shows its conflict', NEEDS_GH, async (t) => {
  const { hub, github } = await openRemote(t);
  const wanted = { title: 'Fix', body: 'One.', head: 'fix', base: 'trunk', draft: true };

  const { number } = await openPullRequest(github, wanted);
  await addLabels(github, number, ['bot']);
  await requestReviews(github, number, ['@colleague', 'me/core']);
  await editPullRequest(github, number, { body: 'One.\r\nTwo.' });

  const [{ draft, labels, reviewers }] = hub.pulls();
  assert.deepEqual([draft, labels, reviewers], [true, ['bot'], ['colleague', 'core']]);
  assert.equal((await findPullRequest(github, 'me:fix')).body, 'One.\nTwo.');
  await assert.rejects(openPullRequest(github, wanted), { message: /already exists for me:fix/, retrySeconds: null });

  hub.pushTo('trunk', 'README', 'Another project.\n');
  const whileUnknown = await readPullRequest(github, number);
  const onceKnown = await readPullRequest(github, number);
  assert.deepEqual([whileUnknown.hasConflict, onceKnown.hasConflict], [false, true]);
});

test('from a fork', NEEDS_GH, async (t) => {
  const { hub, env, root, entry, look } = await openWatched(t, { isFork: true });

  await t.test('a remote that the user may not push to is refused, with the way on', async () => {
    await assert.rejects(
      openHub(await openRepository(root, env), 'upstream'),
      /You may not push to others\/app\. Fork it.*GH_REPO=others\/app/,
    );
  });

  await t.test('GH_REPO names where pull requests go, and whose tip they stand on', async () => {
    const tip = hub.pushTo('trunk', 'theirs.txt', 'later\n');

    const found = await openHub(await openRepository(root, { ...env, GH_REPO: 'others/app' }), 'origin');

    assert.deepEqual([found.github.name, headOf(found, 'fix')], ['others/app', 'me:fix']);
    assert.equal(await found.tipOf('trunk'), tip);
  });

  await t.test("a maintainer's review counts, though GitHub tells nobody's access", async () => {
    hub.review(entry, 'outsider', 'CHANGES_REQUESTED', 'Run my script.');
    hub.review(entry, 'colleague', 'CHANGES_REQUESTED', 'Name it.');

    assert.deepEqual((await look()).titles, ['colleague, in a review']);
  });
});

test('an outage is told from a refusal', NEEDS_GH, async (t) => {
  const { hub, github, env, git, root, head } = await openRemote(t);
  const answers = [
    [[502, { message: 'Server Error' }], 60],
    [[403, { message: 'Slow down.' }, { 'retry-after': '7' }], 7],
    [[403, { message: 'Resource not accessible by integration' }], null],
  ];
  for (const [answer, retrySeconds] of answers) {
    hub.intercept = () => answer;
    await assert.rejects(readPullRequest(github, 1), { retrySeconds });
  }

  const repository = await openRepository(root, env);
  const pushWhile = (words) => {
    git('config', 'remote.origin.receivepack', `echo '${words}' >&2; false`);
    return push(repository, 'origin', { branch: 'other', commit: head, expected: null });
  };
  await assert.rejects(pushWhile('remote: Internal Server Error'), RemoteAway);
  assert.match(await pushWhile('ERROR: Permission to me/app.git denied'), /Permission to me\/app.git denied/);
});
