import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { assertFields, eventually } from '../support/lab.js';
import { gatesBlock, works } from '../support/plays.js';
import { folderFor } from '../support/scratch.js';
import { temporalClient } from '../support/temporal.js';
import { openBacklog, states } from './support.js';

test('a batch lands in a line on a branch that has moved, without what conflicts or fails', async (t) => {
  const resolves = ({ prompt }) => prompt.includes('files that conflict');
  const plays = {
    '003': (turn) =>
      resolves(turn)
        ? works('cat 003.txt', 'true')
        : /Objections|objections/.test(turn.prompt)
          ? works('echo both > 003.txt')
          : undefined,
  };
  const lab = await openBacklog(
    t,
    {
      '001': {},
      '002': { needs: '001' },
      '003': {},
      '004': { needs: '003' },
      '005': { fields: gatesBlock({ run: 'test ! -e 001.txt' }) },
    },
    { plays },
  );
  const batch = assertFields(await lab.run({ plans: [] }), { outcome: 'APPROVE' });
  await lab.settle(await lab.improve.amend('001', 'Once more.'));
  lab.write('003.txt', 'theirs\n');
  const moved = lab.commit();
  const turns = lab.turns().length;

  await t.test('a dry run and a plan without its dependency change nothing', async () => {
    const { stdout } = await lab.cli(['land', batch.id, '--dry-run']);
    assert.match(stdout, /001.*applies cleanly\n002.*\n003.*conflicts with trunk in 003.txt\n004.*builds on plan 003/);
    const alone = assertFields(await lab.land('002'), { outcome: 'BLOCK', reason: 'not_landed' });
    assert.match(alone.detail, /builds on plan 001/);
    assert.equal(lab.git('rev-parse', 'HEAD'), moved);
  });

  await t.test('one commit a plan, which verifies, and no token', async () => {
    lab.write('.git/hooks/post-merge', `#!/bin/sh\ntouch ${lab.root}/hooked\n`, 0o755);
    const { code, stdout } = await lab.cli(['land', batch.id]);

    assert.equal(code, 1);
    assert.match(
      stdout,
      /merge_conflict.*Plan 001 breaks a gate of plan 005.*post-merge hook.*--resolve.*improve recheck 003/s,
    );
    const landing = await lab.improve.status('land-');
    assert.deepEqual(states(landing), {
      '001': 'landed',
      '002': 'landed',
      '003': 'conflict',
      '004': 'behind',
      '005': 'gates_failed',
    });
    assert.equal(lab.git('log', '--format=%s', `${moved}..`), 'Task number 002\nTask number 001');
    assert.deepEqual([await lab.verifies('HEAD'), await lab.verifies('HEAD~')], [true, true]);
    assert.deepEqual([lab.read('001.txt').split('\n').length, lab.git('status', '--porcelain')], [3, '']);
    assert.match(lab.read('plans/README.md'), /001 \| DONE.*002 \| DONE.*003 \| IMPLEMENTED/s);
    assert.deepEqual([lab.turns().length, existsSync(join(lab.root, 'hooked'))], [turns, false]);
    assert.deepEqual((await lab.improve.overview()).landed.map(({ plan }) => plan.id).sort(), ['001', '002']);
  });

  await t.test('verify recomputes the merge, and reads the gates of the landing', async () => {
    const [message, tree] = [lab.git('log', '-1', '--format=%B'), 'HEAD^{tree}'];
    const faults = async (...args) => {
      const { checks } = await lab.improve.verify({ commit: lab.git('commit-tree', ...args) });
      return checks.filter(({ passed }) => !passed).map(({ name }) => name);
    };
    assert.match(message, /gated again, and not reviewed again.*\nImprove-Landing: land-/s);
    assert.deepEqual(await faults(tree, '-p', 'HEAD~', '-m', `Reworded\n\n${message}`), []);
    assert.deepEqual(await faults(`${moved}^{tree}`, '-p', 'HEAD~', '-m', message), ['tree']);
    assert.deepEqual(await faults(tree, '-p', moved, '-m', message), ['parent', 'tree', 'landing']);
  });

  await t.test(
    '--resolve has the conflict resolved and reviewed, with no marker left, and lands what was behind it',
    async () => {
      const landing = assertFields(await lab.land(['001', '003', '004'], { resolve: true }), { outcome: 'DONE' });

      assert.deepEqual(states(landing), { '001': 'already_landed', '003': 'landed', '004': 'landed' });
      assert.match(lab.turns('executor').find(resolves).outputs[0], /<<<<<<< \w+\ntheirs\n=======/);
      const resolution = await lab.improve.status(landing.plans.find(({ plan }) => plan.id === '003').run);
      assert.deepEqual(
        [resolution.rounds.map(({ verdict }) => verdict), landing.usage],
        [['REVISE', 'APPROVE'], resolution.usage],
      );
      assert.deepEqual(
        [lab.read('003.txt'), await lab.verifies('HEAD'), await lab.verifies('HEAD~')],
        ['both\n', true, true],
      );
    },
  );

  await t.test(
    'what is left out needs the owner, and an amendment of landed work brings only what it adds',
    async () => {
      const [failed, ...others] = (await lab.improve.overview()).needsYou;
      assert.deepEqual([failed.plan.id, others], ['005', []]);
      assert.match(failed.leftOut.why, /gate/);
      const amended = await lab.settle(await lab.improve.amend('002', 'And again.'));

      assertFields(await lab.land(amended.id), { outcome: 'DONE' });

      assert.match(lab.git('show', '--format=%s', '--stat'), /^Amend "Task number 002"\n\n 002.txt \| 1 \+\n/);
      assert.equal(await lab.verifies('HEAD'), true);
    },
  );
});

test("the target moves only by fast-forward, and never over a person's files", async (t) => {
  const gate = 'test -s 001.txt && while test -e "$PAUSE"; do sleep 0.1; done';
  const pause = join(folderFor(t), 'pause');
  const lab = await openBacklog(t, { '001': { fields: gatesBlock({ run: gate }) } }, { env: { PAUSE: pause } });
  lab.config({ allow: { paths: [dirname(pause)] } });
  const run = await lab.run();
  lab.git('branch', 'release');
  lab.write('.gitignore', '001.txt\n');
  const moved = lab.commit();

  await t.test('an ignored file is in the way', async () => {
    lab.write('001.txt', 'mine\n');
    const blocked = assertFields(await lab.land(run.id), { outcome: 'BLOCK', reason: 'target_blocked' });
    assert.match(blocked.detail, /001.txt/);
    assert.deepEqual([lab.git('rev-parse', 'HEAD'), lab.read('001.txt')], [moved, 'mine\n']);
    rmSync(join(lab.repo, '001.txt'));
  });

  await t.test('another branch takes the checkpoint itself, unless a checkout has it', async () => {
    lab.git('worktree', 'add', '-q', '../other', 'release');
    await assert.rejects(lab.land(run.id, { onto: 'release' }), /release is checked out in .*other/);
    await assert.rejects(lab.land(run.id, { onto: 'nowhere' }), /has no branch nowhere/);
    await assert.rejects(lab.land(run.id, { watch: true }), /Add --pr/);
    lab.git('worktree', 'remove', '../other');

    assertFields(await lab.land(run.id, { onto: 'release' }), { outcome: 'DONE' });
    assert.deepEqual([lab.git('rev-parse', 'release'), lab.git('rev-parse', 'HEAD')], [run.checkpoint, moved]);
  });

  await t.test('it goes round again if the branch moves meanwhile, even backwards', async () => {
    lab.write('regretted.txt', '');
    lab.commit();
    lab.write(pause, '');
    const started = await lab.improve.land({ ids: [run.id] });
    await eventually('the gate', async () =>
      (await lab.improve.status(started.id)).live.some(({ label }) => label.includes('$PAUSE')),
    );
    lab.git('reset', '-q', '--hard', moved);
    rmSync(pause);

    assertFields(await lab.settle(started), { outcome: 'DONE' });
    assert.deepEqual([lab.git('rev-parse', 'HEAD~'), await lab.verifies('HEAD')], [moved, true]);
  });

  await t.test("Temporal's port can start neither a landing nor a push", async () => {
    const client = await temporalClient(t, lab);
    const starts = { land: {}, watchPullRequest: {}, planAndExecute: {}, executeBatch: { options: { pr: true } } };
    for (const [type, input] of Object.entries(starts)) {
      const start = {
        taskQueue: 'improve',
        workflowId: `${type}-${run.id}`,
        args: [{ repository: lab.repo, ...input }],
      };
      await assert.rejects(client.workflow.execute(type, start), ({ cause }) =>
        /command|"pr"/.test(cause.cause.message),
      );
    }
  });
});
