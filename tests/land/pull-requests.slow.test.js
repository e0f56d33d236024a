import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { NEEDS_GH } from '../support/gh.js';
import { openGitHub } from '../support/github.js';
import { HOST } from '../support/github-state.js';
import { assertFields, eventually } from '../support/lab.js';
import { PLAN, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';
import { openBacklog, says, states } from './support.js';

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
      assert.match(upper.body, /Passed: `test -s 002\.txt`/);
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

test('from a fork of a public repository', NEEDS_GH, async (t) => {
  const play = says(works('echo 1 > 001.txt'), { description: 'A name allowed an injection.' });
  const lab = await openBacklog(t, { '001': {} }, { plays: { '001': () => play } });
  const hub = await openGitHub(t, lab, { isPrivate: false, isFork: true });
  const theirs = hub.pushTo('trunk', 'theirs.txt', 'later\n');
  const env = { GH_REPO: 'others/app' };
  lab.config({ pullRequests: { draft: true } });

  await t.test('a user who may not push learns so before any token', async () => {
    lab.git('config', 'remote.pushDefault', 'upstream');
    const { stderr } = await lab.cli(['execute', '--pr']);
    lab.git('config', 'remote.pushDefault', 'origin');

    assert.match(stderr, /You may not push to others\/app\. Fork it/);
    assert.equal(lab.turns().length, 0);
  });

  await lab.run();
  const { json: asking } = await lab.cli(['land', '001', '--pr', '--json'], { env });

  await t.test('a description that may tell of a weakness waits for the owner, though the plan tells of none', () => {
    assertFields(asking, { reason: 'sensitive_change' });
    assert.equal(hub.ownGit('branch', '--list', 'improve/*'), '');
  });

  await t.test(
    'a push that meets an outage is tried again by itself, and the pull request opens upstream',
    async () => {
      const script = '#!/bin/sh\nrm "$0"; echo Internal Server Error; exit 1\n';
      const hook = lab.write(join(hub.ownGit('rev-parse', '--absolute-git-dir'), 'hooks/pre-receive'), script, 0o755);

      await lab.cli(['approve', asking.id, '--detach'], { env });

      const pull = await eventually('the pull request', () => hub.pulls()[0], 240);
      assert.deepEqual([existsSync(hook), pull.html_url, pull.draft], [false, `${HOST}/others/app/pull/1`, true]);
      assert.equal(hub.ownGit('rev-parse', `${pull.head}~`), theirs);
      assert.equal(hub.git('branch', '--list', 'improve/*'), '');
    },
  );
});
