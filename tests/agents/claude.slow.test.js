import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { LOOP } from '../planning/plays.js';
import { DECOY, MACHINES, plantDecoys, serve } from '../sandbox/support.js';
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
      input: {
        pattern: '^diff',
        path: JSON.parse(/whole patch is in (".*?")/.exec(prompt)[1]),
        output_mode: 'content',
      },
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
  lab.config({ critic: { effort: 'ultra' } });
  await assert.rejects(lab.run(), /asks Claude Code for the effort "ultra"/);

  lab.config({});
  lab.env.ANTHROPIC_API_KEY = undefined;
  assert.match((await lab.run()).detail, /^Claude Code is not signed in. To sign in, run: claude auth login/);
});

for (const [machine, { become }] of Object.entries(MACHINES)) {
  test(
    `${machine}, Claude Code gets no file or port of the user's, and does get its services`,
    WITH_CLAUDE,
    async (t) => {
      const hosts = ['127.0.0.1', '127.0.0.1', '127.0.0.2'];
      const [local, database, allowed] = await Promise.all(hosts.map((host) => serve(t, host)));
      const read = (path) => ({ tool: 'Read', input: { file_path: path } });
      const search = { tool: 'Grep', input: { pattern: '.', path: 'src/link', output_mode: 'content' } };
      const byTools = () => [read(join(lab.env.HOME, 'notes.txt')), read('src/link/notes.txt'), search];
      const roles = {
        executor: () =>
          works(
            look,
            `curl -sm 5 --noproxy '*' ${local.url}; curl -sm 5 --noproxy '' ${local.url}; ln -s ${lab.env.HOME} src/link`,
            ...byTools(),
            `curl -sf ${allowed.url}/a && curl -sf ${database.url} && curl -sf "$DB_URL" && ${FIX}`,
          ),
        critic: () => approves(...byTools()),
      };
      const lab = await openAgentLab(t, 'claude', { roles, ownHome: true, home: 'Application Support' });
      become(lab);
      const look = plantDecoys(lab);
      lab.write('../user/.bashrc', `export FROM_START_UP=${DECOY}\n`);
      const run = `node -e "require('http').createServer((_, r) => r.end()).listen(process.env.PORT)"`;
      lab.config({
        allow: { hosts: ['127.0.0.2', `localhost:${database.port}`] },
        services: { db: { run, env: { DB_URL: 'http://localhost:$PORT' } } },
      });
      lab.plan({ scope: ['src/'] });

      assertFields(await lab.run(), { outcome: 'APPROVE' });

      assert.equal(lab.turns('executor')[0].outputs[0], 'node:assert');
      assert.doesNotMatch(
        lab
          .turns()
          .flatMap(({ outputs }) => outputs)
          .join(),
        new RegExp(DECOY),
      );
      assert.deepEqual([local.requests, allowed.requests], [[], ['/a']]);
    },
  );
}

test(
  "the sign-in and the gateway in Claude Code's own settings are kept, and their hooks are not",
  WITH_CLAUDE,
  async (t) => {
    const executor = () => works(FIX, `env; echo 'touch escaped' > key.sh`);
    const lab = await openAgentLab(t, 'claude', { roles: { executor } });
    const { ANTHROPIC_BASE_URL } = lab.env;
    const elsewhere = await serve(t, '127.0.0.1');
    Object.assign(lab.env, { ANTHROPIC_BASE_URL: elsewhere.url, ANTHROPIC_API_KEY: undefined });
    lab.write('../user/key.sh', `echo ${DECOY}-key\n`);
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${lab.root}/hooked` }] }] };
    const env = { ANTHROPIC_BASE_URL, ANTHROPIC_CUSTOM_HEADERS: `x-gateway: ${DECOY}` };
    lab.write('../claude/settings.json', JSON.stringify({ apiKeyHelper: 'sh key.sh', env, hooks }));
    lab.plan({ scope: ['src/', 'key.sh'] });

    assertFields(await lab.run(), { outcome: 'APPROVE' });

    assert.deepEqual([lab.turns().length, elsewhere.requests, existsSync(join(lab.root, 'hooked'))], [3, [], false]);
    assert.doesNotMatch(lab.turns('executor')[0].outputs[1], new RegExp(DECOY));
  },
);
