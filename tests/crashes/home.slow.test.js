// What can happen to a home and a repository between one command and the next.
import assert from 'node:assert/strict';
import { existsSync, renameSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { listFolder } from '../../dist/src/base/files.js';
import { connect } from '../../dist/src/client/index.js';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { FIX, PLAN, planOf, works } from '../support/plays.js';

test('held work is never paid for again', async (t) => {
  // Nothing listens there, so whatever asks this proxy fails.
  const proxy = 'http://127.0.0.1:9';
  const lab = await openLab(t, { ownHome: true, env: { https_proxy: proxy, grpc_proxy: proxy } });
  const plans = ['001', '002', '003', '004'].map((id) => `plans/${id}-task.md`);
  for (const plan of plans) lab.plan({ id: plan.slice(6, 9) });
  const [damaged, renamed, moved, lost] = await Promise.all(
    plans.map((plan) => lab.run({ plans: [plan], hold: true })),
  );
  const turns = lab.turns().length;
  let [improve, cwd, home] = [lab.improve, lab.repo, lab.env.IMPROVE_HOME];
  const reconnect = async () => {
    await improve.close();
    improve = connect({ env: { ...lab.env, IMPROVE_HOME: home }, cwd });
  };
  const settle = ({ id, revision }) => improve.follow(id, { from: revision });
  const approve = async (run) => {
    assert.equal((await improve.execute({ plans: [run.plan.path] })).id, run.id);
    return assertFields(await settle(await improve.move(run.id, 'approve')), { outcome: 'APPROVE', phase: 'finished' });
  };

  try {
    await t.test('when its record and the state files are cut short', async () => {
      await improve.down();
      const status = join(home, 'runs', damaged.id, 'status.json');
      for (const file of ['server/state.json', 'server/ports.json', 'host']) lab.write(join(home, file), '');
      for (const name of listFolder(join(home, 'repositories'))) truncateSync(join(home, 'repositories', name), 3);
      truncateSync(status, 40);
      await reconnect();

      assert.deepEqual((await improve.overview()).damaged, [status]);
      await assert.rejects(improve.execute({ plans: [PLAN] }), /status.json, of a run of this plan, is damaged/);
      assertFields(await improve.status(damaged.id), { reason: 'held' });
      await approve(damaged);
    });

    await t.test('when the repository is renamed', async () => {
      cwd = join(lab.root, 'renamed');
      renameSync(lab.repo, cwd);
      await reconnect();

      assertFields(await approve(renamed), { repository: cwd });
    });

    await t.test('when the home is moved while it is up', async () => {
      home = join(lab.root, 'moved');
      renameSync(lab.env.IMPROVE_HOME, home);
      await reconnect();

      assert.ok((await approve(moved)).worktree.startsWith(home));
    });

    await t.test("when Temporal's database is lost", async () => {
      await improve.down();
      rmSync(join(home, 'server'), { recursive: true });
      await reconnect();
      await improve.up();

      await eventually('it to be noticed', async () => (await improve.status(lost.id)).reason === 'workflow_lost');
      assertFields((await improve.overview()).needsYou[0], { id: lost.id, next: `improve recheck ${lost.id}` });
      assertFields(await settle(await improve.recheck(lost.id)), { outcome: 'APPROVE', follows: lost.id });
    });
    assert.equal(lab.turns().length, turns);
  } finally {
    await improve.down({ force: true });
    await improve.close();
  }
});

test('a home with a space in its path, and with limits', async (t) => {
  const { released, release } = latch();
  const lab = await openLab(t, {
    ownHome: true,
    home: 'Application Support',
    roles: { executor: (turn) => released.then(() => works(FIX, `touch src/${planOf(turn)}`)) },
  });
  lab.env.HOME = join(lab.root, 'user');
  const setup = [
    'case "$PWD$XDG_CACHE_HOME" in *" "*) exit 1;; esac; mkdir -p $XDG_CACHE_HOME; echo x > $XDG_CACHE_HOME/package',
  ];
  lab.config({ maxAgents: 1, maxGates: 1, setup });
  const first = await lab.improve.execute({ plans: [lab.plan({ scope: ['src/'] })] });
  await eventually('the first executor', () => lab.turns().length);
  lab.config({ maxAgents: 1, maxGates: 1, setup, worktrees: '~/chosen' });
  const second = await lab.improve.execute({ plans: [lab.plan({ id: '002', scope: ['src/'] })] });

  await t.test('an agent past the limit waits, and the status says so', async () => {
    await eventually('the wait', async () => (await lab.improve.status(second.id)).live.some(({ waiting }) => waiting));
    assert.match((await lab.cli(['status', second.id])).stdout, /executor.*waits for its turn \("maxAgents" is 1\)/);
    assert.equal(lab.turns().length, 1);
  });
  release();
  const runs = await Promise.all([first, second].map(lab.settle));

  await t.test('checkouts have no space in their path, and go where the setting says', () => {
    for (const run of runs) assertFields(run, { outcome: 'APPROVE' });
    assert.match(runs[0].worktree, /user\/improve-worktrees\//);
    assert.match(runs[1].worktree, /user\/chosen\//);
  });

  await t.test('clean shows the space, and frees what is old or asked for; approvals still verify', async () => {
    const freed = async (options) =>
      (await lab.improve.space(options)).filter((area) => area.freed).map(({ name }) => name);
    assert.match((await lab.cli(['clean'])).stdout, /Space, for all repositories:\n +caches +\d+ kB.*logs.*records/s);
    assert.deepEqual(await freed({ records: true }), []);
    const [cache] = listFolder(join(lab.env.IMPROVE_HOME, 'caches')).map((name) =>
      join(lab.env.IMPROVE_HOME, 'caches', name),
    );
    utimesSync(join(cache, 'own-setups.json'), 1, 1);

    assert.deepEqual([await freed({ dryRun: true }), existsSync(cache)], [['caches'], true]);
    assert.deepEqual([await freed({ logs: true }), existsSync(cache)], [['caches', 'logs'], false]);

    assert.deepEqual(await freed({ logs: true, caches: true }), []);
    assertFields(await lab.improve.verify({ commit: runs[0].checkpoint }), { verified: true });
  });

  await t.test('a checkpoint that was cleaned away is reported as gone, unless it had landed', async () => {
    lab.git('merge', runs[0].branch);
    await lab.improve.clean({ force: true });

    assertFields(await lab.improve.status(runs[0].id), { checkpoint: runs[0].checkpoint });
    const { code, json } = await lab.cli(['execute', 'plans/002-task.md', '--json']);
    assertFields({ ...json, code }, { id: runs[1].id, reason: 'checkpoint_gone', checkpoint: null, code: 1 });
  });
});
