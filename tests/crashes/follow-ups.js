import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertFields, eventually, openLab, processExists } from '../support/lab.js';
import { FIX, works } from '../support/plays.js';
import { heldUpBy, LANDING_POINTS, throughKills, upWithTraps } from './scenario.js';

const ONE_ROUND = ['open', 'preflight', 'capture 1', 'gates 1', 'advisor 1', 'release', 'record finished'];

/** The steps of each command, from `POINTS`. */
export const FOLLOW_UP_POINTS = {
  recheck: [...ONE_ROUND, 'checkpoint'],
  amend: [...ONE_ROUND, 'executor', 'checkpoint'],
  review: ONE_ROUND,
  land: [...Object.keys(LANDING_POINTS), 'release', 'record finished'],
};

/** An approved run is edited and rechecked, amended, reviewed as a branch and landed, each through its own kills. */
export async function followUpThroughKills(t, kills, random) {
  const executor = ({ number }) => works(number === 1 ? FIX : 'echo // amended >> src/double.js');
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  lab.plan();
  lab.config({ setup: ['mkdir -p node_modules'], gates: ['node --check src/double.js'] });
  await upWithTraps(lab);
  const first = await lab.run();
  appendFileSync(join(first.worktree, 'src/double.js'), '// mine\n');

  const { improve } = lab;
  const runs = [
    await throughKills(lab, kills.recheck, random, () => improve.recheck(first.id)),
    await throughKills(lab, kills.amend, random, () => improve.amend(first.id, 'Say so.')),
    await throughKills(lab, kills.review, random, () => improve.review({ branch: first.branch })),
  ];

  for (const run of runs) assertFields(run, { phase: 'finished', outcome: 'APPROVE' });
  assert.deepEqual(
    ['executor', 'advisor', 'critic'].map((role) => lab.turns(role).length),
    [2, 4, 4],
  );
  assert.deepEqual(
    runs.map(({ usage }) => usage.inputTokens),
    [2000, 4000, 2000],
  );
  const commits = [runs[1], runs[0], first].map(({ checkpoint }) => checkpoint);
  assert.deepEqual(lab.git('rev-list', '--all', '--not', 'trunk').split('\n'), commits);
  for (const commit of commits) assertFields(await improve.verify({ commit }), { verified: true });
  assert.equal(lab.git('show', `${first.branch}:src/double.js`), 'exports.double = (n) => n * 2;\n// mine\n// amended');

  const moved = lab.commit();
  assertFields(await throughKills(lab, kills.land, random, () => improve.land({ ids: [first.id] })), {
    outcome: 'DONE',
  });
  assert.deepEqual([lab.git('rev-parse', 'HEAD~'), lab.git('status', '--porcelain')], [moved, '']);
  assertFields(await improve.verify({ commit: 'HEAD' }), { verified: true });
  assert.equal(lab.git('worktree', 'list').split('\n').length, 2);
  await improve.down();
  await eventually('every process to be gone', () => !processExists(lab.env.IMPROVE_HOME), 10);
  return heldUpBy(lab);
}
