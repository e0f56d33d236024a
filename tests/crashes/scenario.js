import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { assertFields, eventually, openLab, processExists, troubles } from '../support/lab.js';
import { approves, FIX, objects, PLAN, works } from '../support/plays.js';

/** Every step of a run with two rounds: how to know its activity, and about how long that takes, in ms. */
export const POINTS = {
  open: ['^open(Run|FollowUp)', 10],
  index: ['^markInProgress', 10],
  preflight: ['^preflight', 900],
  executor: ['^execute .*executor-1', 900],
  'capture 1': ['^capture .*"1"', 60],
  'gates 1': ['^check .*"1"', 800],
  'advisor 1': ['^review .*"1","advisor"', 900],
  'record revising': ['^recordStatus .*"phase":"revising","outcome"', 5],
  revision: ['^execute .*request', 900],
  'capture 2': ['^capture .*"2"', 60],
  'gates 2': ['^check .*"2"', 800],
  'critic 2': ['^review .*"2","critic"', 900],
  checkpoint: ['^checkpoint', 100],
  release: ['^release', 50],
  'record finished': ['^recordStatus .*"phase":"finished","outcome"', 5],
};
export const LANDING_POINTS = {
  'open landing': ['^openLanding', 10],
  replay: ['^prepareLanding', 900],
  move: ['^moveTarget', 60],
};
export const MOMENTS = ['before', 'during', 'after'];
export const VICTIMS = ['worker', 'server', 'both'];

export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** A lab whose plan needs a revision, so that a run has six agent turns. */
export async function openCrashLab(t, { holdExecutor, env } = {}) {
  const roles = {
    executor: async ({ number }) => {
      await holdExecutor?.();
      return works(number === 1 ? FIX : 'echo // revised >> src/double.js');
    },
    critic: ({ number }) => (number === 1 ? objects('Say that it was revised.') : approves()),
  };
  const lab = await openLab(t, { ownHome: true, roles, env });
  lab.plan();
  lab.config({ setup: ['mkdir -p node_modules'] });
  lab.write('plans/README.md', '| Plan | Status |\n|---|---|\n| 001 | TODO |\n');
  return lab;
}

/** Runs the plan through these kills, asserts that it ends as without them, and returns how long each held it up. */
export async function runThroughKills(t, kills, random) {
  const lab = await openCrashLab(t);
  await upWithTraps(lab);
  await assertUnharmed(lab, await throughKills(lab, kills, random, () => lab.improve.execute({ plans: [PLAN] })));
  return heldUpBy(lab);
}

export async function upWithTraps(lab) {
  const traps = join(lab.root, 'traps');
  mkdirSync(traps);
  Object.assign(lab.env, { CRASH_TRAPS: traps, NODE_OPTIONS: `--import=${new URL('./traps.js', import.meta.url)}` });
  await lab.improve.up();
  lab.env.NODE_OPTIONS = undefined;
}

/** Follows what `start` starts to its end, through every one of these kills. */
export async function throughKills(lab, kills, random, start) {
  const traps = lab.env.CRASH_TRAPS;
  for (const [index, kill] of kills.entries()) {
    const [pattern, typicalMs] = POINTS[kill.point] ?? LANDING_POINTS[kill.point];
    lab.write(join(traps, String(index)), JSON.stringify({ ...kill, pattern, delayMs: random() * typicalMs }));
  }
  const { id } = await start();
  const run = await lab.improve.follow(id, { signal: AbortSignal.timeout(60_000 * (kills.length + 2)) });
  await eventually('the last trap', () => !readdirSync(traps).length);
  return run;
}

export function heldUpBy(lab) {
  const events = lab.read('../crashes.log').trim().split('\n').map(JSON.parse);
  return events.flatMap((kill, index) => {
    // A trap is sprung by an activity at work, so the next kill also shows that the run had gone on.
    const resumed = events
      .slice(index + 1)
      .find(({ event, name }) => event === 'kill' || (event === 'start' && name !== 'recordStatus'));
    return kill.event === 'kill' ? [{ ...kill, heldUpMs: resumed ? resumed.at - kill.at : null }] : [];
  });
}

/** No lost run, no turn repeated, no token counted twice, one commit, no process left. */
export async function assertUnharmed(lab, run) {
  assertFields(run, { phase: 'finished', outcome: 'APPROVE' });
  assert.deepEqual(troubles(run), []);
  assert.deepEqual(
    ['executor', 'advisor', 'critic'].map((role) => lab.turns(role).length),
    [2, 2, 2],
  );
  assert.deepEqual([lab.model.responses(), run.usage.inputTokens], [8, 8000]);
  assert.equal(lab.git('rev-list', '--all', '--not', 'trunk'), run.checkpoint);
  assert.equal(lab.git('rev-parse', `${run.checkpoint}^{tree}`), run.rounds[1].tree);
  assert.equal(lab.git('show', `${run.checkpoint}:src/double.js`), 'exports.double = (n) => n * 2;\n// revised');
  assert.match(lab.read('plans/README.md'), /\| IMPLEMENTED \|/);
  assert.equal(lab.git('worktree', 'list').split('\n').length, 2);
  await lab.improve.down();
  await eventually('every process to be gone', () => !processExists(lab.env.IMPROVE_HOME), 10);
}
