import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { approves, FIX, planOf, works } from '../support/plays.js';

const testOf = (n, doubled) => `require('node:assert').equal(require('../src/double.js').double(${n}), ${doubled});`;
const reporting = (fields, ...commands) => ({ commands, reply: { ...works().reply, ...fields } });
const ruling = (fields) => ({ reply: { ...approves().reply, ...fields } });

test('proof tells a tested change from an untested one, and from one whose test was emptied', async (t) => {
  const changes = {
    '001': [FIX, `echo "${testOf(5, 10)}" > tests/five.test.js`],
    '002': ['echo // >> src/double.js', `echo "${testOf(2, 4)}" > tests/again.test.js`],
    '003': [`echo 'exports.double = () => 424242;' > src/double.js`, 'echo > tests/two.test.js'],
  };
  const lab = await openLab(t, { roles: { executor: (turn) => works(...changes[planOf(turn)]) } });
  lab.write('tests/two.test.js', testOf(2, 4));
  lab.commit();
  for (const id of Object.keys(changes)) lab.plan({ id, scope: ['src/', 'tests/'], done: ['`node --test` exits 0'] });
  lab.config({ proof: 'require' });

  const [tested, untested, emptied] = await Promise.all(Object.keys(changes).map((id) => lab.run({ plans: [id] })));

  assert.deepEqual([tested.phase, untested.reason, emptied.reason], ['finished', 'held', 'held']);
  assertFields(tested.proof, { proven: true, newTests: 'fail_on_base', oldTests: null, gate: 'node --test' });
  assertFields(untested.proof, { proven: false, newTests: 'pass_on_base', oldTests: null });
  assertFields(emptied.proof, { proven: false, newTests: 'pass_on_base', oldTests: 'fail' });
  const reviews = lab.turns().filter((turn) => turn.role !== 'executor' && planOf(turn) === '003');
  assert.deepEqual(
    reviews.map(({ prompt }) => prompt.includes('424242 == 4')),
    [true, true],
  );

  const { checkpoint } = await lab.move(untested, 'approve');
  const message = lab.git('log', '-1', '--format=%B', checkpoint);
  assert.match(message, /No gate notices.*Improve-Proof: unproven new-tests=pass_on_base\n/s);
  const forged = lab.git(
    'commit-tree',
    `${checkpoint}^{tree}`,
    '-p',
    untested.base,
    '-m',
    message.replace('unproven', 'proven'),
  );
  assertFields(await lab.improve.verify({ commit: forged }), { verified: false });
});

test('a gate that fails once is flaky, and nothing that an earlier pass built can help a later one', async (t) => {
  const lab = await openLab(t, {
    roles: { executor: (turn) => works(FIX, planOf(turn) === '002' ? 'rm src/old.js' : 'true') },
  });
  // A retry has the cache of the attempt before it.
  const marker = '"$XDG_CACHE_HOME/once"';
  lab.write(
    'flaky.sh',
    `node check.js || exit 1\nmkdir ${marker} 2>/dev/null && { echo "Error: port taken"; exit 1; }\ntest -f .env\n`,
  );
  lab.write('build.sh', 'mkdir -p node_modules && cp src/*.js node_modules && node node_modules/old.js\n');
  lab.write('src/old.js', '');
  lab.write('.worktreeinclude', '.env\n');
  lab.commit();
  lab.write('.env', '');
  lab.config({ setup: ['mkdir -p "$XDG_CACHE_HOME"'] });
  lab.plan({ done: ['`sh flaky.sh` exits 0'] });
  lab.plan({ id: '002', scope: ['src/'], done: ['`sh build.sh` exits 0'] });

  const [flaky, stale] = await Promise.all(['001', '002'].map((id) => lab.run({ plans: [id] })));

  assert.deepEqual([flaky.outcome, flaky.proof.proven], ['APPROVE', false]);
  assert.deepEqual(
    flaky.rounds.map(({ gates: [gate] }) => [gate.passed, gate.flaky]),
    [[true, true]],
  );
  assert.match(lab.turns('critic').find((turn) => planOf(turn) === '001').prompt, /FLAKY.*port taken/s);
  assertFields(stale, { outcome: 'BLOCK', checkpoint: null });
  assertFields(stale.rounds[1].gates[0], { onBase: 'passed', passed: false, flaky: false });
});

test('every account opens with what needs attention, and then gives the evidence', async (t) => {
  const extraPaths = [
    { path: './helper.js', why: 'Step 1 calls it.' },
    { path: 'src/double.js', why: 'In scope anyway.' },
  ];
  const criteria = [
    { number: 1, verdict: 'MET', evidence: 'src/double.js:1' },
    { number: 3, verdict: 'NEEDS_PERSON', evidence: '' },
  ];
  const roles = {
    executor: ({ number }) =>
      number === 1
        ? reporting({ extraPaths }, FIX, 'touch helper.js')
        : reporting({ skipped: ['The browser check'] }, 'echo // >> src/double.js'),
    advisor: ({ number }) =>
      ruling({
        paths: [{ path: 'helper.js', needed: true }],
        criteria: number === 1 ? [{ number: 1, verdict: 'UNMET', evidence: 'No walrus.' }] : criteria,
      }),
  };
  const lab = await openLab(t, { roles });
  lab.plan({ done: ['`node check.js` exits 0', 'It is documented', 'It feels quick'] });

  const run = assertFields(await lab.run(), {
    outcome: 'APPROVE',
    extraPaths: ['helper.js'],
    deferred: ['It is documented', 'It feels quick'],
  });

  assert.match(lab.turns('executor')[1].prompt, /MAJOR, advisor.*not met: It is documented\s+No walrus/s);
  assert.match(
    lab.turns('advisor')[1].prompt,
    /3\. The executor says that it skipped: The browser check.*"helper.js": Step 1 calls it/s,
  );
  const accounts = [
    (await lab.cli(['status', run.id])).stdout,
    (await lab.improve.report(run.id)).text,
    (await lab.improve.report(run.id, 'html')).text,
    lab.git('log', '-1', '--format=%B', run.checkpoint),
  ];
  const inOrder =
    /Not checked.*feels quick.*Skipped.*browser check \(advisor: needs you\).*Beyond the plan.*helper.js: Step 1 calls it.*gates notice the change.*node check.js/s;
  for (const account of accounts) assert.match(account, inOrder);
  assertFields(await lab.improve.verify({ commit: run.checkpoint }), { verified: true });
});

test('an unlisted path stays out if nobody says yes to it, if it is a deletion, and if the scope is strict', async (t) => {
  const changes = {
    '001': ['helper.js', 'touch helper.js'],
    '002': ['spare.js', 'rm spare.js'],
    '003': ['helper.js', 'touch helper.js'],
  };
  const roles = {
    executor: (turn) =>
      reporting({ extraPaths: [{ path: changes[planOf(turn)][0], why: 'Needed.' }] }, FIX, changes[planOf(turn)][1]),
    advisor: (turn) =>
      ruling({ paths: [{ path: planOf(turn) === '001' ? 'another.js' : changes[planOf(turn)][0], needed: true }] }),
  };
  const lab = await openLab(t, { roles });
  lab.write('spare.js', '');
  lab.commit();
  for (const id of Object.keys(changes)) lab.plan({ id });
  const started = [await lab.improve.execute({ plans: ['001'] }), await lab.improve.execute({ plans: ['002'] })];
  lab.config({ scope: 'strict' });
  started.push(await lab.improve.execute({ plans: ['003'] }));

  const runs = await Promise.all(started.map(lab.settle));

  for (const run of runs) assertFields(run, { outcome: 'BLOCK', checkpoint: null, extraPaths: [] });
  assertFields(runs[0].rounds[1].findings[0], { severity: 'MAJOR', file: 'helper.js' });
  assert.deepEqual(
    runs.map(({ rounds }) => rounds[1].outOfScope),
    [[], ['spare.js'], ['helper.js']],
  );
});
