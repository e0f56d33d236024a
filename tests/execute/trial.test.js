import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, gatesBlock, PLAN, planOf, works } from '../support/plays.js';

const labelsOf = async (lab, run) => (await lab.improve.logs(run.id)).map(({ label }) => label);

test('the trial defers what no change could pass, tells the agents what was red, and is not run twice', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works(FIX, 'echo hello > src/new.js') } });
  lab.write('docs.md', 'It is n + 2.\n');
  lab.commit();
  lab.config({ setup: ['mkdir -p node_modules'] });
  const scope = ['src/double.js', 'src/new.js'];
  const done = [
    '`node check.js` exits 0',
    '`grep -n hello src/new.js` → 1 match',
    '`grep -n "n + 2" src/` returns no matches',
  ];
  lab.plan({ scope, done });
  lab.plan({ id: '002', scope, done: [done[0], '`grep -rn "n + 2" src docs.md` returns no matches'] });

  const run = assertFields(await lab.run(), {
    outcome: 'APPROVE',
    deferred: ['`grep -n "n + 2" src/` prints nothing'],
  });

  assert.deepEqual(
    run.rounds[0].gates.map(({ onBase }) => onBase),
    ['failed', 'failed'],
  );
  assert.match(run.warnings.join(), /Line \d+: no change within the scope.*Is a directory.*deferred/);
  for (const { prompt } of lab.turns()) assert.match(prompt, /`node check.js`.*On the base it fails \(exited 1/);
  assert.match(lab.turns('advisor')[0].prompt, /1\. `grep -n "n \+ 2" src\/` prints nothing/);
  assertFields(await lab.improve.verify({ commit: run.checkpoint, gates: true }), { verified: true });

  const second = await lab.run({ plans: ['002'] });

  const tried = (await labelsOf(lab, second)).filter((label) => label.includes('on the base'));
  assert.deepEqual(tried, ['gate on the base: grep -rn "n + 2" src docs.md']);
  assert.match(
    lab.turns('executor').find((turn) => planOf(turn) === '002').prompt,
    /outside the plan's scope in docs.md/,
  );
});

test('a declared gate that cannot work stops the run, and so does an unattended one that is left with no gate', async (t) => {
  const lab = await openLab(t);
  lab.plan({ fields: gatesBlock({ run: 'true', cwd: 'nowhere', expect: { exit: 1 } }) });
  lab.plan({ id: '002', done: ['`grep -rn x nowhere/` returns no matches'] });
  const stopped = { phase: 'waiting', reason: 'environment_preflight_failed' };

  assert.match(
    assertFields(await lab.run(), stopped).detail,
    /^Line 8: .*cd: nowhere: No such file.*Correct that gate/,
  );
  assert.match(
    assertFields(await lab.run({ plans: ['002'], unattended: true }), stopped).detail,
    /No gate is left.*nowhere/,
  );
  assert.equal(lab.turns().length, 0);
});

test('check --run does the trial for a later run, where the gates belong, and --pin declares them', async (t) => {
  const lab = await openLab(t, { roles: { executor: () => works('touch app/done.js') } });
  lab.write('app/package.json', JSON.stringify({ scripts: { test: 'test -f done.js' } }));
  lab.write('app/package-lock.json', JSON.stringify({ packages: { 'node_modules/left': {} } }));
  lab.commit();
  lab.plan({
    scope: ['app/done.js'],
    done: ['`npm test` exits 0', '`grep -r x gone/` prints nothing', '`plans/README.md` row updated'],
  });
  await assert.rejects(lab.run(), /app\/package-lock.json.*--setup "cd app && npm ci"/);
  lab.config({ setup: ['exit 7'] });
  assert.match(
    assertFields(await lab.cli(['check', '--run']), { code: 2 }).stdout,
    /error: The setup command `exit 7`/,
  );
  lab.config({ setup: [], gates: [{ run: 'ls', cwd: 'app', expect: { prints: 'package.json' } }] });

  const { stdout } = assertFields(await lab.cli(['check', '--run']), { code: 0 });

  assert.match(
    stdout,
    /gate +cd app && npm test.*failed on the base.*gate +ls.*in app, passed on the base.*deferred +`grep.*covered +`plans/s,
  );
  assert.equal(lab.git('worktree', 'list').split('\n').length, 1);
  lab.write(PLAN, `${lab.read(PLAN)}\n${(await lab.cli(['check', '--run', '--pin'])).stdout}\n`);
  const run = assertFields(await lab.run(), { outcome: 'APPROVE' });
  assert.deepEqual(await labelsOf(lab, run).then((labels) => labels.filter((label) => label.startsWith('gate:'))), [
    'gate: cd app && npm test',
    'gate: cd app && ls',
  ]);
});

test('init adds the build that the tests need, and leaves out a gate that fails anyway', async (t) => {
  const lab = await openLab(t);
  const scripts = { build: 'touch out.local.js', test: 'node out.local.js', lint: 'echo "error: untidy"; exit 1' };
  lab.write('package.json', JSON.stringify({ scripts }));
  lab.commit();

  const { stdout } = await lab.cli(['init']);

  assertFields(JSON.parse(lab.read('improve.json')), { setup: ['npm run build'], gates: ['npm test'] });
  assert.match(stdout, /need a build first.*`npm run lint` is left out.*error: untidy.*pass on your HEAD/s);
  assert.throws(() => lab.read('out.local.js'), /ENOENT/);
});
