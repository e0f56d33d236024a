// Every command must give the same answer to: has this text run, which checkpoint is this plan's, and is it merged?
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, PLAN, planOf, works } from '../support/plays.js';

async function openPair(t, first = () => works(FIX)) {
  const lab = await openLab(t, {
    roles: { executor: (turn) => (planOf(turn) === '001' ? first(turn) : works('touch two')) },
  });
  lab.plan();
  lab.plan({ id: '002', needs: '001', scope: ['two'] });
  lab.write('plans/README.md', '| Plan | Status |\n|---|---|\n| 001 | TODO |\n| 002 | TODO |\n');
  return { ...lab, edit: (line) => lab.write(PLAN, `${lab.read(PLAN)}\n## Notes\n\n${line}\n`) };
}

test("a plan's checkpoint outlasts a small edit, and not a rewrite that was blocked", async (t) => {
  const lab = await openPair(t, ({ number }) => (number === 1 ? works(FIX) : works()));
  await lab.run();
  lab.edit('Ticked off.');
  assert.equal((await lab.improve.dryRun({ plans: ['002'] })).waves.length, 1);

  assertFields(await lab.run(), { reason: 'round_cap' });

  await assert.rejects(lab.run({ plans: ['002'] }), /depends on 001, which is neither DONE nor checkpointed/);
  assertFields((await lab.improve.dryRun()).skipped[0], { reason: 'dependency_not_approved' });
  assertFields((await lab.improve.reconcile())[0], { state: 'blocked', to: 'BLOCKED (failed gate)' });

  lab.edit('Try it another way.');
  const { stdout } = await lab.cli(['execute', '--dry-run']);
  assert.match(stdout, /001-task.md was edited after the run that blocked it.*improve execute plans\/001-task.md/);
});

for (const [how, take] of Object.entries({ merged: ['merge', '--ff-only'], squashed: ['merge', '--squash'] })) {
  test(`a checkpoint that was rebased by hand and ${how} is merged, to every command`, async (t) => {
    const lab = await openPair(t);
    const run = await lab.run();
    lab.write('src/double.js', 'exports.double = (number) => number + 2;\n');
    lab.git('commit', '-qam', 'Rename');
    assert.throws(() => lab.git('-C', run.worktree, 'rebase', 'trunk'));
    lab.write(`${run.worktree}/src/double.js`, 'exports.double = (number) => number * 2;\n');
    lab.git('-C', run.worktree, 'add', '-A');
    lab.git('-C', run.worktree, '-c', 'core.editor=true', 'rebase', '--continue');
    assertFields((await lab.improve.reconcile({ dryRun: true }))[0], { state: 'implemented' });

    lab.git(...take, run.branch);
    lab.git('commit', '-q', '--allow-empty', '-m', 'Take it');

    assertFields(await lab.run({ plans: ['002'] }), { outcome: 'APPROVE', base: lab.git('rev-parse', 'HEAD') });
    assertFields((await lab.improve.reconcile({ dryRun: true }))[0], { state: 'merged' });
    assertFields((await lab.improve.clean({ ids: [run.id], dryRun: true })).remove[0], { state: 'merged' });
    assertFields((await lab.settle(await lab.improve.integrate({ ids: [run.id] }))).plans[0], {
      state: 'already_merged',
    });
  });
}

test('--dry-run says what execute does with a text whose run was blocked before any token', async (t) => {
  const lab = await openLab(t);
  lab.plan();
  const blocked = await lab.move(await lab.run({ setup: ['false'] }), 'resume');
  assertFields(blocked, { phase: 'finished', reason: 'environment_preflight_failed' });

  for (const plans of [[PLAN], []]) assertFields(await lab.improve.dryRun({ plans }), { skipped: [] });
  assertFields(await lab.run(), { outcome: 'APPROVE' });

  assertFields((await lab.improve.dryRun({ plans: [PLAN] })).skipped[0], { reason: 'already_checkpointed' });
});
