import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { buildProgram } from '../../dist/src/cli/program.js';
import { fit } from '../../dist/src/cli/render/format.js';
import { causeOf } from '../../dist/src/model/status/cause.js';
import { isSignedOut } from '../../dist/src/model/status/common.js';
import { nextSteps } from '../../dist/src/model/status/next-steps.js';
import { upgradeStatus } from '../../dist/src/model/upgrade.js';
import { parseShell } from '../../dist/src/plan/gates/shell.js';

const round = (fields) => ({ gates: [], outOfScope: [], findings: [], reviewed: false, ...fields });
const FAILED = { command: `grep "it's" $HOME; ls`, passed: false };
const ROUNDS = {
  gate: round({ gates: [FAILED], outOfScope: ['my file'], reviewed: true }),
  scope: round({ outOfScope: ['my file'], reviewed: true }),
  review: round({ reviewed: true }),
  empty: round({ findings: [{ source: 'checks', severity: 'BLOCKER', file: null }] }),
};
const ENDINGS = [
  ...Object.values(ROUNDS).map((last) => ({ outcome: 'BLOCK', reason: 'round_cap', rounds: [last] })),
  ...['rejected', 'plan_rejected', 'executor_timeout', 'review_inconclusive', 'environment_preflight_failed'].map(
    (reason) => ({ outcome: 'BLOCK', reason }),
  ),
  { outcome: 'STOPPED', reason: 'executor_stopped' },
  { outcome: 'CANCELLED', reason: 'cancelled' },
  { phase: 'waiting', reason: 'held', moves: ['approve', 'revise', 'reject'] },
  { phase: 'waiting', reason: 'provider_refused', moves: ['recover'] },
  { phase: 'waiting', reason: 'environment_preflight_failed', moves: ['resume'] },
];

test('the cause is the first that applies', () => {
  assert.deepEqual(Object.values(ROUNDS).map(causeOf), Object.keys(ROUNDS));
});

test('every ending has a next step, and each is a command that parses', async () => {
  for (const ending of ENDINGS) {
    for (const command of ['execute', 'recheck', 'amend', 'review']) {
      for (const [path, phase] of [
        ['plans/my plan.md', 'executing'],
        ['plans/a.md', 'preflight'],
        ['(none)', 'executing'],
      ]) {
        const known = {
          kind: 'run',
          id: 'a-1',
          branch: 'mine',
          phase: 'finished',
          moves: [],
          rounds: [],
          deferred: [],
          command,
        };
        const steps = nextSteps(upgradeStatus({ ...known, plan: { path }, timeline: [{ phase }], ...ending }));
        if (ending.reason !== 'plan_rejected' || path !== '(none)')
          assert.ok(steps.length, JSON.stringify([ending, command, path]));
        for (const { program, args } of steps.flatMap((step) => parseShell(step.command))) {
          let reached = false;
          await buildProgram(
            async () => {
              reached = true;
            },
            () => {},
          ).parseAsync(args, { from: 'user' });
          assert.deepEqual([program, reached, args.includes('(none)')], ['improve', true, false]);
          if (args.includes('--waive')) assert.ok([FAILED.command, 'my file'].includes(args[3]));
        }
      }
    }
  }
});

test('an expired sign-in needs the owner until a try has plainly got past it', () => {
  const run = { kind: 'run', outage: 'auth_failed', updatedAt: new Date(0).toISOString() };
  const after = (phase, minutes) => isSignedOut({ ...run, phase }, minutes * 60_000);
  assert.deepEqual([after('waiting', 60), after('executing', 1), after('executing', 10)], [true, true, false]);
});

test('a line that is too long loses whole words, so that no id is cut into another', () => {
  const words = fc.array(fc.stringMatching(/^[a-z0-9/-]{1,40}$/), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(words, fc.integer({ min: 10, max: 120 }), (all, columns) => {
      const line = fit(all.join(' '), columns);
      const kept = line.split(' ').filter((word) => word && word !== '…');
      assert.ok(line.length <= columns);
      assert.deepEqual(kept, all.slice(0, kept.length));
      assert.equal(kept.length === all.length, all.join(' ').length <= columns);
    }),
    { seed: 12 },
  );
});
