// What one run has done is not done again for the next, and never misleads it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { Home } from '../../dist/src/system/store/home.js';
import { assertFields, openLab } from '../support/lab.js';
import { FIX, gatesBlock, planOf, works } from '../support/plays.js';

const labelsOf = async (lab, { id }, start) =>
  (await lab.improve.logs(id)).map(({ label }) => label).filter((label) => label.startsWith(start));

test("a tree whose gates have passed is the next plan's trial, but for a gate that asks git", async (t) => {
  const lab = await openLab(t, { roles: { executor: (turn) => works(FIX, `touch src/${planOf(turn)}`) } });
  const fields = gatesBlock({ run: 'node check.js' }, { run: 'git diff HEAD --quiet', expect: 'fails' });
  const first = await lab.run({ plans: [lab.plan({ scope: ['src/'], fields })] });
  lab.git('merge', '--squash', first.branch);
  lab.git('commit', '-qm', 'Another commit of that tree');

  const second = await lab.run({ plans: [lab.plan({ id: '002', scope: ['src/'], fields })] });

  assert.deepEqual(await labelsOf(lab, second, 'gate on the base'), ['gate on the base: git diff HEAD --quiet']);
  assert.deepEqual(
    second.rounds[0].gates.map(({ onBase }) => onBase),
    ['passed', 'failed'],
  );
});

test('an install is made once for a commit, and names the checkout that it is put into', async (t) => {
  const holdsItsPlace =
    'test "$(cat node_modules/place)" = "$PWD" && test "$(readlink node_modules/link)" = "$PWD/src"';
  const lab = await openLab(t, {
    roles: { executor: () => works(`${holdsItsPlace} && ${FIX}`, 'echo Spoilt. > node_modules/place') },
  });
  const install = 'mkdir -p node_modules && echo "$PWD" > node_modules/place && ln -s "$PWD/src" node_modules/link';
  lab.config({ setup: [{ run: install, inputs: ['check.js'] }] });
  const run = (id) =>
    lab.run({ plans: [lab.plan({ id, fields: gatesBlock({ run: `${holdsItsPlace} && node check.js` }) })] });
  await run('001');

  const second = assertFields(await run('002'), { outcome: 'APPROVE' });

  assert.deepEqual([second.rounds.length, await labelsOf(lab, second, 'setup')], [1, []]);
});

test('a cache that holds its own path is not shared, and a setup that a warm cache breaks is repeated cold', async (t) => {
  const lab = await openLab(t);
  const hooks =
    'mkdir -p "$XDG_CACHE_HOME/hooks" && cd "$XDG_CACHE_HOME/hooks" && { test -e db || pwd > db; } && test "$(cat db)" = "$PWD"';
  const versioned =
    'mkdir -p "$PIP_CACHE_DIR" && { test -e "$PIP_CACHE_DIR/v" || cp version "$PIP_CACHE_DIR/v"; } && cmp version "$PIP_CACHE_DIR/v"';
  lab.config({ setup: [hooks, versioned] });

  for (const [id, isRepeated] of [
    ['001', false],
    ['002', true],
  ]) {
    lab.write('version', id);
    lab.commit();
    const run = assertFields(await lab.run({ plans: [lab.plan({ id })] }), { outcome: 'APPROVE' });
    assert.equal(
      (await lab.jobKeys(run)).some((key) => key.includes('-cold')),
      isRepeated,
    );
  }
});

test('by default no checkout lies below a hidden folder, or has a space in its path', () => {
  const placeOf = (env) => new Home(env).worktreesElsewhere('/code/shop', undefined, env);
  assert.match(placeOf({ HOME: '/home/user' }), /^\/home\/user\/improve-worktrees\/shop-/);
  assert.match(placeOf({ HOME: '/home/user', IMPROVE_HOME: '/my state' }), /^\/home\/user\/improve-worktrees\//);
  assert.equal(placeOf({ HOME: '/home/user', IMPROVE_HOME: join('/data', '.improve') }), undefined);
});
