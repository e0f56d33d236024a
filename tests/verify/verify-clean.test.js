import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { tripwire } from '../report/tripwire.js';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, planOf, works } from '../support/plays.js';

test('after a checkpoint', async (t) => {
  const stops = (...commands) => ({ commands, reply: { ...works().reply, status: 'STOPPED', stoppedBecause: 'No.' } });
  const plays = { '001': works(FIX), '002': stops('echo half > draft.txt'), '003': stops(), '004': works('touch w') };
  const lab = await openLab(t, { roles: { executor: (turn) => plays[planOf(turn)] } });
  const cluster = await tripwire(t);
  const offline = { env: { TEMPORAL_ADDRESS: cluster.address } };
  const base = lab.git('rev-parse', 'HEAD');
  lab.write('.git/info/exclude', 'plans/\n');
  const done = ['`node check.js` exits 0', '`node -e "process.exit(+!!process.env.BROKEN)"` exits 0', 'It reads well'];
  const [run, halfDone, empty, waiting] = await Promise.all([
    lab.run({ plans: [lab.plan({ done })] }),
    lab.run({ plans: [lab.plan({ id: '002' })] }),
    lab.run({ plans: [lab.plan({ id: '003' })] }),
    lab.run({ plans: [lab.plan({ id: '004' })], setup: ['false'] }),
  ]);
  assertFields(run, { outcome: 'APPROVE' });
  assertFields(waiting, { phase: 'waiting' });
  const record = join(lab.env.IMPROVE_HOME, 'runs', run.id);
  const [tree, message] = [run.candidate.tree, lab.git('log', '-1', '--format=%B', run.checkpoint)];
  const commit = (content, parent, text = message) => lab.git('commit-tree', content, '-p', parent, '-m', text);
  const faults = async (id) =>
    (await lab.improve.verify({ commit: id })).checks.filter(({ passed }) => !passed).map(({ name }) => name);

  await t.test('verify accepts the checkpoint offline, and says what it does not cover', async () => {
    const { code, stdout } = await lab.cli(['verify', run.branch], offline);
    assert.equal(code, 0, stdout);
    assert.match(stdout, /^VERIFIED.*made this commit.*passed 2 gates.*Not checked by code:\n {2}- It reads well/s);
    assert.deepEqual(await faults(commit(tree, base, `Reworded\n\n${message}`)), []);
    assert.equal((await lab.cli(['verify', 'no-such-commit'])).code, 2);
  });

  await t.test('verify fails whatever is not the reviewed change', async () => {
    const amended = commit(`${base}^{tree}`, base);
    const { code, stdout } = await lab.cli(['verify', amended]);
    assert.equal(code, 1);
    assert.match(stdout, /^NOT VERIFIED.*✗ Its tree is .* They differ in src\/double.js/s);

    lab.git('replace', amended, run.checkpoint);
    assert.deepEqual(await faults(amended), ['tree']);
    lab.git('replace', '-d', amended);
    assert.deepEqual(await faults(commit(tree, amended)), ['parent']);
    assert.deepEqual(await faults(commit(`${base}^{tree}`, run.checkpoint)), ['parent', 'tree']);
    assert.deepEqual(await faults(commit(tree, base, message.replace('deferred=1', 'deferred=0'))), ['trailers']);
    assert.deepEqual(await faults(commit(tree, base, message.replace(run.id, '../elsewhere'))), ['record']);
    assert.deepEqual(await faults(commit(tree, base, message.replace(run.id, empty.id))), [
      'record',
      'trailers',
      'evidence',
    ]);
    assert.deepEqual(await faults(base), ['record']);

    const review = join(record, 'rounds/1/critic.json');
    const saved = readFileSync(review);
    rmSync(review);
    assert.deepEqual(await faults(run.checkpoint), ['trailers', 'evidence']);
    writeFileSync(review, saved);
  });

  await t.test('verify --gates runs them afresh, and leaves no trace', async () => {
    const traces = () => [readdirSync(record, { recursive: true }).sort(), lab.git('worktree', 'list')];
    const before = traces();
    const broken = await lab.cli(['verify', run.checkpoint, '--gates', '--json'], {
      env: { ...offline.env, BROKEN: '1' },
    });
    assert.deepEqual([broken.code, broken.json.gates.map(({ passed }) => passed)], [1, [true, false]]);
    assertFields(await lab.improve.verify({ commit: run.checkpoint, gates: true }), { verified: true });
    assert.deepEqual([traces(), cluster.calls], [before, 0]);
  });

  const states = ({ remove, keep }) =>
    Object.fromEntries([...remove, ...keep].map(({ id, state }) => [id.slice(0, 3), state]));
  const stateOfRun = async (request) => states(await lab.improve.clean({ dryRun: true, ...request }))['001'];

  await t.test('clean only shows without --yes, and keeps work without --force', async () => {
    assert.match((await lab.cli(['clean'])).stdout, /To remove:\n {2}003.*Kept:.*not merged into trunk.*add --yes/s);
    assert.equal((await lab.cli(['clean', '--dry-run', '--yes', '--force', '--json'])).json.done, false);
    assert.ok(existsSync(empty.worktree));

    const { json } = await lab.cli(['clean', '--yes', '--json']);
    assert.deepEqual(states(json), { '001': 'unmerged', '002': 'uncommitted', '003': 'abandoned', '004': 'in_use' });
    assert.deepEqual(
      [run, halfDone, empty, waiting].map(({ worktree }) => existsSync(worktree)),
      [true, true, false, true],
    );
    const refused = await lab.cli(['clean', halfDone.id, '--yes']);
    assert.deepEqual([refused.code, /uncommitted changes.*--force/.test(refused.stderr)], [2, true]);

    lab.git('checkout', '-q', '--detach', run.checkpoint);
    assert.equal(await stateOfRun(), 'unmerged', 'a detached HEAD keeps nothing');
    lab.git('checkout', '-q', 'trunk');
    await assert.rejects(stateOfRun({ into: run.branch }), /not a branch of yours/);
  });

  await t.test('clean knows a squash, also under later edits, and spares what came after the checkpoint', async () => {
    lab.git('merge', '--squash', run.branch);
    lab.commit('Squashed');
    lab.write('src/double.js', 'exports.double = (n) => n + n;\n');
    lab.commit('Changed again');
    assert.equal(await stateOfRun(), 'merged');

    const inWorktree = (...args) => lab.git('-C', run.worktree, ...args);
    lab.write(join(run.worktree, 'mine.txt'), 'mine');
    assert.equal(await stateOfRun(), 'uncommitted');
    inWorktree('checkout', '-q', '--detach');
    inWorktree('add', '-A');
    inWorktree('commit', '-qm', 'Mine');
    assert.equal(await stateOfRun(), 'unmerged');
    inWorktree('checkout', '-q', '--detach', run.branch);

    lab.git('checkout', '-q', run.branch);
    assert.equal(await stateOfRun({ force: true }), 'in_use');
    lab.git('checkout', '-q', 'trunk');
    lab.git('worktree', 'lock', run.worktree);
    assert.equal(await stateOfRun({ force: true }), 'in_use');
    lab.git('worktree', 'unlock', run.worktree);

    assert.deepEqual(
      (await lab.improve.clean()).remove.map(({ id }) => id),
      [run.id],
    );
    assert.equal(lab.git('for-each-ref', `refs/heads/${run.branch}`, `refs/improve/${run.id}`), '');
    assert.match((await lab.improve.report(run.id)).text, /^\+exports.double = \(n\) => n \* 2;$/m);
  });

  await t.test('clean --force gives up work, even of a damaged record, and spares an unfinished run', async () => {
    writeFileSync(join(lab.env.IMPROVE_HOME, 'runs', halfDone.id, 'spec.json'), '{"repo');
    await lab.improve.clean({ force: true });
    assert.deepEqual(lab.git('branch', '--format=%(refname:short)').split('\n'), [waiting.branch, 'trunk']);
    const worktrees = lab.git('worktree', 'list').split('\n');
    assert.deepEqual(worktrees.filter((line) => !line.startsWith(waiting.worktree)).length, 1);
    assert.ok(existsSync(waiting.worktree));
    assertFields(await lab.improve.status(halfDone.id), { outcome: 'STOPPED' });
  });
});
