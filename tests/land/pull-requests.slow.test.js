import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { readPullRequest } from '../../dist/src/system/github/pull-requests.js';
import { parseAddress } from '../../dist/src/system/github/repository.js';
import { NEEDS_GH } from '../support/gh.js';
import { openGitHub } from '../support/github.js';
import { assertFields, eventually } from '../support/lab.js';
import { PLAN } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';
import { openBacklog, states } from './support.js';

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

test('a batch with --pr', NEEDS_GH, async (t) => {
  const lab = await openBacklog(t, { '001': {}, '002': { needs: '001' } });
  const hub = await openGitHub(t, lab);
  lab.config({ watchSeconds: 1 });
  lab.write('unpushed.txt', 'not for others yet\n');
  const own = lab.commit();
  const theirs = hub.pushTo('trunk', 'theirs.txt', 'later\n');
  const headOf = (pull) => hub.git('rev-parse', pull.head);

  await t.test('is refused before any token if gh is signed out', async () => {
    const { stderr } = await lab.cli(['execute', '--pr'], { env: { GH_TOKEN: '' } });
    assert.match(stderr, /not signed in to github.localhost. Run: gh auth login/);
    assert.equal(lab.turns().length, 0);
  });

  await t.test(
    'ends in stacked pull requests, one a plan although an answer is lost, without unpushed commits',
    async () => {
      let isLost = true;
      hub.intercept = ({ method }, answer) => {
        const real = answer();
        if (method !== 'POST' || !isLost) return real;
        isLost = false;
        return [429, { message: 'You have exceeded a secondary rate limit.' }, { 'retry-after': '1' }];
      };

      const { code, stdout } = await lab.cli(['execute', '--pr']);

      assert.equal(code, 0, stdout);
      const [lower, upper] = hub.pulls();
      assert.deepEqual(
        hub.pulls().map(({ title, base }) => [title, base]),
        [
          ['Task number 001', 'trunk'],
          ['Task number 002', lower.head],
        ],
      );
      assert.match(upper.body, /^# Task number 002.*002\.txt/s);
      assert.equal(hub.git('rev-parse', `${upper.head}~2`), theirs);
      assert.throws(() => hub.git('cat-file', '-e', own));
      assert.deepEqual([await lab.verifies(headOf(lower)), await lab.verifies(headOf(upper))], [true, true]);
      assert.deepEqual([lab.git('rev-parse', 'HEAD'), hub.git('rev-parse', 'trunk')], [own, theirs]);
      assert.match((await lab.cli(['status'])).stdout, /^Pull requests \(2\)\n002-.*\n +http:.*pull\/2\n001-/);
    },
  );

  await t.test("an amendment goes on top of a colleague's commit, once the remote takes it", async () => {
    const [lower] = hub.pulls();
    const foreign = hub.pushTo(lower.head, 'suggestion.txt', 'by hand\n');
    await lab.settle(await lab.improve.amend('001', 'Once more.'));
    const hook = lab.write(
      join(hub.bare, 'hooks/pre-receive'),
      '#!/bin/sh\necho GH006: Protected branch update failed; exit 1\n',
      0o755,
    );

    const rejected = assertFields(await lab.land('001', { pr: true }), { reason: 'not_landed' });
    assert.match(rejected.detail, /origin did not take the branch.*Protected branch/s);
    rmSync(hook);

    assert.deepEqual(states(await lab.land(['001', '002'], { pr: true })), { '001': 'updated', '002': 'open' });
    assert.deepEqual([hub.git('rev-parse', `${lower.head}~`), await lab.verifies(headOf(lower))], [foreign, true]);
    assert.deepEqual(
      lower.comments.map(({ body }) => body.startsWith(headOf(lower))),
      [true],
    );
  });

  await t.test('when the lower one is squashed, the watcher moves the upper one to the target', async () => {
    const [lower, upper] = hub.pulls();
    await lab.land('002', { pr: true, watch: true });
    hub.squash(lower);

    await eventually('the new base', () => upper.base === 'trunk');
    assert.equal(hub.git('rev-parse', `${upper.head}~`), hub.git('rev-parse', 'trunk'));
    assert.equal(hub.git('diff', '--name-only', 'trunk', upper.head), '002.txt');
  });

  await t.test(
    'a plan that is executed again keeps its pull request, and never replaces what others pushed',
    async () => {
      const [, upper] = hub.pulls();
      const again = await lab.run({ plans: ['002'], again: true });
      const ours = headOf(upper);
      const foreign = hub.pushTo(upper.head, 'suggestion.txt', 'another\n');

      assert.match((await lab.land(again.id, { pr: true })).detail, /someone else has pushed/);
      assert.equal(headOf(upper), foreign);

      hub.git('update-ref', `refs/heads/${upper.head}`, ours);
      assert.deepEqual([states(await lab.land(again.id, { pr: true })), hub.pulls().length], [{ '002': 'updated' }, 2]);
      assertFields(await lab.settle(await lab.improve.status('pr-2')), { outcome: 'CANCELLED' });
    },
  );
});

test("only the owner's own word pushes held or sensitive work", NEEDS_GH, async (t) => {
  const lab = await openBacklog(t, { '001': { fields: '- **Category**: security' } });
  const hub = await openGitHub(t, lab, { isPrivate: false });
  const client = await temporalClient(t, lab);
  const approveThroughThePort = async ({ id, revision }) => {
    await client.workflow.getHandle(id).signal('approve');
    return lab.settle({ id, revision: revision + 1 });
  };

  const run = assertFields(await approveThroughThePort(await lab.run({ plans: [PLAN], hold: true, pr: true })), {
    outcome: 'APPROVE',
  });
  assert.match(
    (await lab.settle({ id: run.landing })).detail,
    /approved through Temporal's port. To push it, run: improve land/,
  );

  const asking = assertFields(await lab.land(run.id, { pr: true }), { reason: 'sensitive_change' });
  const askingStill = assertFields(await approveThroughThePort(asking), { reason: 'sensitive_change' });
  assert.equal(hub.git('branch', '--list', 'improve/*'), '');

  assertFields(await lab.move(askingStill, 'approve'), { outcome: 'DONE' });
  assert.equal(hub.git('rev-parse', hub.pulls()[0].head), run.checkpoint);
});

test('a missing gh is named', async () => {
  const github = { host: 'github.localhost', name: 'me/app', env: { PATH: '/nowhere' } };

  await assert.rejects(readPullRequest(github, 1), /gh is not on PATH. Install it/);
});
