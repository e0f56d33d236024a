// A job's key is how a run finds the turn that it has paid for. Replay does not compare it, so a changed key would pass
// every other test, and pay for a running turn twice after an upgrade. Keys may be added here, and never changed.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { LOOP } from '../planning/plays.js';
import { assertFields, openLab } from '../support/lab.js';
import { environmentBlock, works } from '../support/plays.js';

test("a plan's run, with scrutiny, a lost thread, a recovery, both rounds and a repair", async (t) => {
  const executor = ({ number }) => {
    if (number > 1) return works();
    return { commands: ['echo // >> src/double.js'], reply: 'No report.' };
  };
  const lab = await openLab(t, { roles: { executor } });
  lab.plan({ fields: environmentBlock({ probes: [{ argv: ['true'], timeoutSeconds: 60 }] }) });
  lab.config({ setup: ['true'], gates: ['test -d src'] });

  const waiting = await lab.run({ scrutinize: true });
  rmSync(join(lab.env.CODEX_HOME, 'sessions'), { recursive: true });
  const blocked = await lab.move(waiting, 'recover');
  lab.write(join(blocked.worktree, 'src/double.js'), 'exports.double = (n) => n * 2;\n');
  const run = assertFields(await lab.move(blocked, 'repair'), { outcome: 'APPROVE' });

  const isLater = (key) => /-(trial|retry)-|^control-/.test(key);
  // Only where there are two sandboxes is Codex's tried apart.
  const keys = (await lab.jobKeys(run)).filter((key) => key !== 'preflight-1-sandbox-of-codex');
  assert.deepEqual(keys.filter(isLater), [
    ...['1', '2', 'repair'].flatMap((round) => [`control-${round}-1-gate-1`, `control-${round}-1-setup-1`]),
    'preflight-1-trial-plan-gate-1',
    'preflight-1-trial-setup-1',
    'round-1-retry-gate-1',
    'round-1-retry-setup-1',
    'round-2-retry-gate-1',
    'round-2-retry-setup-1',
  ]);
  assert.deepEqual(
    keys.filter((key) => !isLater(key)),
    [
      'executor-2',
      'executor-3',
      'executor-3-new-thread',
      'executor-6',
      'preflight-1-gate-1',
      'preflight-1-probe-1',
      'preflight-1-sandbox',
      'preflight-1-setup-1',
      'round-1-advisor-turn-4',
      'round-1-critic-turn-5',
      'round-1-gate-1',
      'round-1-gate-2',
      'round-1-setup-1',
      'round-2-gate-1',
      'round-2-gate-2',
      'round-2-setup-1',
      'round-repair-advisor-turn-1',
      'round-repair-critic-turn-2',
      'round-repair-gate-1',
      'round-repair-gate-2',
      'round-repair-setup-1',
      'scrutiny-1',
    ],
  );
});

test('an audit and its plan, a review of that plan, and a consultation', async (t) => {
  const lab = await openLab(t, { roles: LOOP });
  lab.config({ setup: ['true'], gates: ['test -d src'] });
  // One proof of the sandbox serves for a minute, so a run may or may not have that job.
  const keysOf = async (started) =>
    (await lab.jobKeys(await lab.settle(await started))).filter((key) => !key.startsWith('preflight-sandbox'));

  assert.deepEqual(await keysOf(lab.improve.auditAndExecute({ audit: ['quick'] })), [
    'finding-1-critic-2',
    'finding-1-planner-1',
    'finding-1-trial-1-plan-gate-1',
    'finding-1-trial-1-setup-1',
    'preflight-gate-1',
    'preflight-setup-1',
    'preflight-setup-own-1',
    'recon-1',
    'scout-1',
    'vetter-1',
  ]);
  assert.deepEqual(await keysOf(lab.improve.reviewPlan({ plans: ['001'] })), ['review-1-critic-1']);
  assert.deepEqual(await keysOf(lab.improve.plan({ description: 'Make it double.' })), [
    'request-critic-2',
    'request-planner-1',
  ]);
  const { tree } = await lab.improve.candidate('.');
  const request = { consultant: 'scout', worktree: '.', tree, dossier: 'Look.' };
  assert.deepEqual(await keysOf(lab.improve.consult(request)), ['scout-1']);
});
