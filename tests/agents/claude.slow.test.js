import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { LOOP } from '../planning/plays.js';
import { assertFields } from '../support/lab.js';
import { approves, FIX, PLAN, works } from '../support/plays.js';
import { openAgentLab, WITH_CLAUDE } from './support.js';

test(
  'someone who is signed in to Claude Code alone goes from init and an audit to a commit',
  WITH_CLAUDE,
  async (t) => {
    const lab = await openAgentLab(t, 'claude', { roles: LOOP });
    rmSync(join(lab.root, 'config'), { recursive: true });
    const withBoth = (await lab.improve.init({ dryRun: true })).config;
    assert.deepEqual([withBoth.critic, withBoth.lanes.standard.agent], [{ agent: 'claude' }, undefined]);
    lab.write('../codex/config.toml', 'analytics.enabled = false\n');
    lab.write('CLAUDE.md', 'Count in cents.\n');
    lab.commit();

    await lab.improve.init();
    assert.deepEqual(
      (await lab.improve.doctor()).filter(({ status }) => status !== 'ok'),
      [],
    );
    const loop = assertFields(await lab.settle(await lab.improve.auditAndExecute({ audit: ['quick', 'bugs'] })), {
      outcome: 'DONE',
    });

    assert.deepEqual([...new Set(lab.turns().map(({ role }) => role))].sort(), [
      'advisor',
      'audit scout',
      'critic',
      'executor',
      'plan critic',
      'planner',
      'surveyor',
      'vetter',
    ]);
    assert.match(lab.turns('executor')[0].prompt, /Count in cents/);
    assert.match((await lab.improve.report(loop.batch)).text, /\$0\.0\d reported.*Agents: .*executor: claude sonnet/s);
  },
);

test('flags choose who writes and who judges, and later work on the run keeps to them', WITH_CLAUDE, async (t) => {
  const critic = ({ prompt }) =>
    approves({
      tool: 'Grep',
      input: { pattern: '^diff', path: JSON.parse(/in the file (".*?")/.exec(prompt)[1]), output_mode: 'content' },
    });
  const executor = ({ number }) => works(FIX, `seq ${number} 40000 > src/large.txt`);
  const lab = await openAgentLab(t, 'claude', { roles: { executor, critic } });
  rmSync(join(lab.root, 'config'), { recursive: true });
  lab.plan({ scope: ['src/'] });

  const { stdout } = await lab.cli(['execute', PLAN, '--critic-agent', 'claude', '--critic-model', 'haiku']);
  const amended = assertFields(await lab.settle(await lab.improve.amend('001', 'Start at 2.')), { outcome: 'APPROVE' });

  assert.match(stdout, /Agents +executor: codex gpt\S+; advisor pass, critic: claude haiku/);
  assert.deepEqual([lab.codex.turns.map(({ role }) => role), lab.turns().length], [['executor', 'executor'], 4]);
  assert.match(lab.turns('critic')[0].outputs[0], /diff --git a\/src\/large.txt/);
  assert.equal(amended.agents.critic.model, 'haiku');

  const { json } = await lab.cli(['amend', '001', 'Start at 1.', '--agent', 'claude', '--json']);
  assertFields(json, { outcome: 'APPROVE' });
  assert.match(lab.turns('executor')[0].prompt, /Task number 001.*Start at 1/s);
});

test('a setting that Claude Code cannot keep is refused, and never weakened', WITH_CLAUDE, async (t) => {
  const lab = await openAgentLab(t, 'claude');
  lab.plan();
  const refusals = [
    [{ network: ['example.org'] }, /cannot be the executor here: .*list of hosts/],
    [{ services: { db: { run: 'true' } } }, /cannot reach the ports of "services"/],
    [{ critic: { effort: 'ultra' } }, /asks Claude Code for the effort "ultra"/],
  ];
  for (const [settings, message] of refusals) {
    lab.config(settings);
    await assert.rejects(lab.run(), message);
  }

  lab.config({});
  lab.env.ANTHROPIC_API_KEY = undefined;
  assert.match((await lab.run()).detail, /^Claude Code is not signed in. To sign in, run: claude auth login/);
});
