import assert from 'node:assert/strict';
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, BIN, eventually, latch, openLab } from '../support/lab.js';
import { approves, FIX, objects, PLAN, planOf, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';

const INDEX = '| Plan | Status |\n|---|---|\n| 001 | TODO |\n| 002 | TODO |\n';
const edit = (run, text = '// mine\n') => appendFileSync(join(run.worktree, 'src/double.js'), text);
const turns = (lab) => ['executor', 'advisor', 'critic'].map((role) => lab.turns(role).length);
const recheck = async (lab, run, options) => lab.settle(await lab.improve.recheck(run.id, options));
const verifies = async (lab, run) =>
  assertFields(await lab.improve.verify({ commit: run.checkpoint }), { verified: true });

test('a finding is fixed by hand, and the new run speaks for the plan everywhere', async (t) => {
  const roles = {
    executor: (turn) => works(planOf(turn) === '001' ? FIX : 'touch second'),
    critic: ({ prompt }) => (/^\+(\/\/ mine|\+\+ b\/second)|"second"/m.test(prompt) ? approves() : objects('Say why.')),
  };
  const lab = await openLab(t, { roles });
  lab.write('.git/info/exclude', 'plans/\n');
  lab.write('plans/README.md', INDEX);
  lab.plan();
  lab.plan({ id: '002', needs: '001', scope: ['second'] });
  const batch = await lab.run({ plans: [] });
  const [blocked] = batch.runs;
  assertFields(blocked, {
    cause: 'review',
    detail: 'The critic objects in F2: Say why.',
    next: `improve recheck ${blocked.id}`,
  });
  assert.match(lab.read('plans/README.md'), /001 \| BLOCKED \(review finding\)/);
  assert.match(
    (await lab.improve.report(batch.id, 'html')).text,
    /Needs you.*Blocked: review finding.*Say why.*improve recheck/s,
  );

  const refs = lab.git('for-each-ref');
  await assert.rejects(lab.improve.recheck('001'), /This very tree has been rejected.*F2 \(critic\): Say why/s);
  await assert.rejects(lab.improve.amend('001', 'Once more.'), /no checkpoint.*no executor continues/);
  assert.deepEqual([lab.git('for-each-ref'), (await lab.improve.status(blocked.id)).followedBy], [refs, null]);

  edit(blocked);
  const asCoordinator = await lab.cli(['recheck', blocked.id], { bin: BIN.replace('improve.js', 'codex-improve.js') });
  assert.match(asCoordinator.json.error.message, /for a person to start/);
  lab.git('-C', blocked.worktree, 'commit', '-qam', 'By hand');
  const byHand = lab.git('rev-parse', blocked.branch);
  const run = await recheck(lab, blocked);

  assertFields(run, { outcome: 'APPROVE', follows: blocked.id, branch: blocked.branch, worktree: blocked.worktree });
  assert.match(run.sinceThen.join(), /^Edited by hand: src\/double.js.*replace the branch's commits/);
  assert.deepEqual(turns(lab), [2, 2, 2]);
  assert.match(lab.turns('critic')[1].prompt, /round before.*Say why/s);
  assert.equal(lab.git('rev-list', run.branch, '^trunk'), run.checkpoint, 'no unreviewed commit stays on the branch');
  assert.match(lab.git('for-each-ref', 'refs/improve'), new RegExp(byHand));
  await verifies(lab, run);

  assert.match(lab.read('plans/README.md'), /001 \| IMPLEMENTED/);
  assert.equal((await lab.improve.recheck(blocked.id)).id, run.id, 'nothing has changed since');
  assert.equal((await lab.run()).id, run.id);
  assert.equal((await lab.improve.continue(blocked.id)).id, run.id);
  assert.equal((await lab.improve.status(batch.id)).runs[0].id, run.id);
  const { account } = await lab.improve.report(batch.id);
  assert.deepEqual([account.plans[0].standing, account.usage.inputTokens], ['approved', lab.model.responses() * 1000]);
  const second = assertFields(await lab.run({ plans: ['002'] }), { base: run.checkpoint, outcome: 'APPROVE' });
  const together = await lab.settle(await lab.improve.integrate({ ids: [second.id, blocked.id] }));
  assert.deepEqual(
    together.plans.map(({ checkpoint }) => checkpoint),
    [run.checkpoint, second.checkpoint],
  );

  lab.git('merge', '-q', run.branch);
  assert.deepEqual(
    (await lab.improve.clean({ ids: [blocked.id] })).remove.map(({ id }) => id),
    [run.id],
  );
  assert.deepEqual([existsSync(run.worktree), lab.git('for-each-ref', `refs/improve/${blocked.id}`)], [false, '']);
});

test('waivers need a reason, stand in the commit and are inherited', async (t) => {
  const search = 'grep -n exports src/double.js';
  const lab = await openLab(t, { roles: { executor: ({ number }) => works(FIX, `echo ${number} > 'my notes'`) } });
  lab.plan({ done: ['`node check.js` exits 0', `\`${search}\` returns no matches`] });
  const blocked = assertFields(await lab.run(), { cause: 'gate', moves: ['repair'] });
  assert.match(blocked.detail, /The gate `grep.*fails.*Outside the plan's scope: my notes/);
  await assert.rejects(lab.improve.recheck(blocked.id, { waive: [search] }), /--waive and --reason go together/);
  await assert.rejects(
    lab.improve.recheck(blocked.id, { waive: ['npm test'], reason: 'No.' }),
    /is no gate, no changed path.*Gates: `node check.js`, `grep.*Paths: my notes/,
  );

  const reason = 'It must\nImprove-Run: stay.';
  const half = assertFields(await recheck(lab, blocked, { waive: [search], reason }), { cause: 'scope' });
  assert.deepEqual(turns(lab), [2, 1, 1], 'a round that code fails costs no review');
  await assert.rejects(lab.improve.move(blocked.id, 'repair'), new RegExp(`improve status ${half.id}`));
  const advised = /run: improve (recheck .* --waive 'my notes' --reason "WHY")/.exec(
    (await lab.cli(['status', half.id])).stdout,
  );
  assert.ok(advised);
  const run = await recheck(lab, half, { waive: ['./my notes'], reason: 'They help.' });

  const message = lab.git('log', '-1', '--format=%B', run.checkpoint);
  assert.equal(
    lab.git('log', '-1', '--format=%(trailers:key=Improve-Waived,valueonly)', run.checkpoint),
    `${search}: It must Improve-Run: stay.\nmy notes: They help.`,
  );
  assert.match(message, /gates=1\/2/);
  assert.match(lab.turns('advisor')[1].prompt, /has waived.*The path `my notes`: They help/s);
  assertFields(await lab.improve.verify({ commit: run.checkpoint, gates: true }), { verified: true });
  const hidden = lab.git(
    'commit-tree',
    run.candidate.tree,
    '-p',
    run.base,
    '-m',
    message.replace(/.*my notes: They.*/g, ''),
  );
  assertFields(await lab.improve.verify({ commit: hidden }), { verified: false });
  assertFields(await lab.settle(await lab.improve.integrate({ ids: [run.id] })), { gates: { passed: 1, failed: 0 } });
  assertFields(await lab.settle(await lab.improve.amend(run.id, 'Number the notes.')), {
    outcome: 'APPROVE',
    waivers: run.waivers,
  });
});

test('a held run is taken over, an approval is reused, and a rebase moves the base', async (t) => {
  const lab = await openLab(t);
  lab.write('.git/info/exclude', 'plans/\n');
  lab.plan();
  const held = await lab.run({ hold: true, setup: ['mkdir -p node_modules'] });

  const same = await recheck(lab, held, { hold: true });
  assertFields(same, { reason: 'held', moves: ['approve', 'reject'] });
  assertFields(await lab.improve.status(held.id), { outcome: 'CANCELLED', followedBy: same.id });
  const approved = await lab.move(same, 'approve');
  assert.deepEqual([turns(lab), approved.usage.inputTokens, approved.rounds[0].reusedFrom], [[1, 1, 1], 0, [held.id]]);
  assert.ok((await lab.jobKeys(approved)).includes('round-1-setup-1'), '--setup is inherited');
  await verifies(lab, approved);

  edit(approved);
  await assert.rejects(lab.improve.amend(approved.id, 'More.'), /has edits to src\/double.js.*improve recheck/s);
  const edited = await recheck(lab, approved);
  assert.equal(lab.git('rev-parse', `${edited.checkpoint}^`), approved.checkpoint);
  await verifies(lab, edited);

  lab.write('src/double.js', 'exports.double = (n) => n + 3;\n');
  lab.write('other.txt', 'Not part of the plan.');
  const moved = lab.commit();
  const inWorktree = (...args) => lab.git('-C', edited.worktree, '-c', 'core.editor=true', ...args);
  assert.throws(() => inWorktree('rebase', 'trunk'));
  await assert.rejects(lab.improve.recheck(edited.id), /A rebase is under way/);
  inWorktree('checkout', '--theirs', '.');
  inWorktree('add', '-A');
  inWorktree('rebase', '--continue');
  rmSync(edited.worktree, { recursive: true });
  const rebased = assertFields(await recheck(lab, held), { outcome: 'APPROVE', follows: edited.id, base: moved });

  assert.match(rebased.sinceThen.join(), /The base moved/);
  assert.equal(lab.git('diff', '--name-only', 'trunk', rebased.branch), 'src/double.js');
  assert.equal(lab.git('rev-parse', `${rebased.checkpoint}^`), moved);
  await verifies(lab, rebased);
});

test('a corrected plan, a stopped run and an accepted path need no more executor work', async (t) => {
  const report = (fields, ...commands) => ({ commands, reply: { ...works().reply, ...fields } });
  const plays = {
    '001': report({ extraPaths: [{ path: 'helper.js', why: 'It is called.' }] }, FIX, 'touch helper.js'),
    '002': report({ status: 'STOPPED', stoppedBecause: 'Unsure.', notes: ['See line 1.'] }),
  };
  const paths = [{ path: 'helper.js', needed: true }];
  const advisor = ({ number }) => ({ reply: { ...approves().reply, paths: number === 1 ? paths : [] } });
  const lab = await openLab(t, { roles: { executor: (turn) => plays[planOf(turn)], advisor } });
  lab.plan({ done: ['`grep -c double src/double.js` → `7`'] });
  const blocked = assertFields(await lab.run(), { cause: 'gate' });
  const stopped = assertFields(await lab.run({ plans: [lab.plan({ id: '002' })] }), { notes: ['See line 1.'] });
  assert.match(
    (await lab.cli(['status', stopped.id])).stdout,
    /executor's notes:\n {2}- See line 1.*answer.*recheck.*review-plan/s,
  );
  await assert.rejects(lab.improve.recheck(stopped.id), /holds no change/);

  lab.plan({ done: ['`grep -c double src/double.js` → `1`'] });
  edit(stopped, 'exports.double = (n) => 2 * n;\n');
  const [corrected, finished] = await Promise.all([recheck(lab, blocked), recheck(lab, stopped)]);

  assertFields(corrected, { outcome: 'APPROVE', sinceThen: ['The plan was edited.'], extraPaths: ['helper.js'] });
  assertFields(finished, { outcome: 'APPROVE' });
  assert.equal(lab.turns('executor').length, 3);
  await verifies(lab, corrected);
});

test('only the command starts it, and it picks up a run that Temporal has lost', async (t) => {
  const hold = latch();
  const lab = await openLab(t, { ownHome: true, roles: { executor: () => hold.released.then(() => works(FIX)) } });
  lab.plan();
  const { id } = await lab.improve.execute({ plans: [PLAN] });
  await eventually('the executor', () => lab.turns().length);
  await assert.rejects(lab.improve.recheck(id), /has not ended: it is executing.*improve continue/s);
  const client = await temporalClient(t, lab);
  for (const type of ['recheckPlan', 'amendPlan', 'reviewBranch']) {
    const start = { taskQueue: 'improve', workflowId: type, args: [{ repository: lab.repo }] };
    await assert.rejects(client.workflow.execute(type, start), ({ cause }) =>
      /only by its command/.test(cause.cause.message),
    );
  }

  await lab.improve.down();
  rmSync(join(lab.env.IMPROVE_HOME, 'server'), { recursive: true });
  await assert.rejects(lab.improve.recheck(id), /still running/);
  hold.release();
  await eventually('the turn to end', async () => !(await lab.improve.status(id)).live.length);
  await assert.rejects(lab.improve.continue(), /has lost the workflow.*improve recheck/);

  assertFields(await recheck(lab, { id }), { outcome: 'APPROVE', follows: id });
  assert.deepEqual(turns(lab), [1, 1, 1]);
});
