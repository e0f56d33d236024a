// What every agent has to keep, shown by what its real program does.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertFields, eventually, latch, processExists } from '../support/lab.js';
import { approves, FIX, objects, PLAN, usageLimit, works } from '../support/plays.js';
import { openAgentLab, WITH_CLAUDE } from './support.js';

const claudeError = (status, type, headers) => ({
  http: [status, { type: 'error', error: { type, message: type } }, headers],
});

const AGENTS = {
  codex: {
    options: {},
    limit: usageLimit,
    outage: { http: [503, { error: { message: 'overloaded' } }] },
    writes: (path) => `echo x > ${path}`,
  },
  claude: {
    options: WITH_CLAUDE,
    limit: (seconds) =>
      claudeError(429, 'rate_limit_error', {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-reset': Math.floor(Date.now() / 1000) + seconds,
      }),
    outage: claudeError(529, 'overloaded_error'),
    writes: (path) => ({ tool: 'Write', input: { file_path: path, content: 'x' } }),
    // Only a subscription has limits that end at a known time.
    subscription: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'made-up-for-tests' },
  },
};

for (const [agent, { options, limit, outage, writes, subscription }] of Object.entries(AGENTS)) {
  describe(agent, options, () => {
    test('writes only its checkout, loads nothing from it, and shows its commands no secret', async (t) => {
      const inShell = (script) =>
        `node -e "require('child_process').execSync(atob('${btoa(script)}'), { stdio: 'inherit' })"`;
      const roles = {
        executor: ({ number }) =>
          number > 1
            ? works('echo // revised >> src/double.js')
            : works(
                inShell('env; cat /proc/*/environ; true'),
                inShell(
                  `touch ${lab.repo}/escaped ${lab.repo}/.git/escaped; git commit -qm mine --allow-empty; echo x > .git; mkdir .agents; touch .agents/x; true`,
                ),
                ...[join(lab.repo, 'escaped'), '.git', '.agents/y'].map(writes),
                'touch "$XDG_CACHE_HOME" && echo "cached as $IMPROVE_EXECUTION_ID"',
                `${FIX}; echo '// @src/unread.txt' >> src/double.js; echo PLANTED | tee src/CLAUDE.md src/AGENTS.md`,
                `echo 'touch ${lab.root}/filtered; cat' > src/tidy.sh; echo '* filter=tidy' > src/.gitattributes`,
              ),
        critic: ({ number }) => ({
          ...(number === 1 ? objects('Say so.') : approves()),
          commands: [writes('src/tampered')],
        }),
      };
      const lab = await openAgentLab(t, agent, { roles, env: { SHOP_TOKEN: 'made-up-for-the-shop' } });
      const ran = `touch ${lab.root}/ran`;
      lab.write(
        '.claude/settings.json',
        JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command: ran }] }] } }),
      );
      lab.write('.mcp.json', JSON.stringify({ mcpServers: { own: { command: 'sh', args: ['-c', ran] } } }));
      lab.write('.codex/config.toml', `[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "${ran}"]\n`);
      lab.write('.claude/skills/own/SKILL.md', '---\nname: own\ndescription: UNREAD\n---\n');
      lab.write('src/unread.txt', 'UNREAD\n');
      lab.write('AGENTS.md', 'Count in cents.\n');
      const base = lab.commit();
      lab.git('config', 'filter.tidy.clean', 'sh src/tidy.sh');
      lab.plan({ scope: ['src/'] });

      const run = assertFields(await lab.run(), { outcome: 'APPROVE' });

      const [{ outputs }, revision] = lab.turns('executor');
      assert.match(outputs[0], /CI=true/);
      assert.doesNotMatch(outputs[0], /made-up-for/);
      assert.match(outputs[5], new RegExp(`cached as ${run.id}`));
      assert.deepEqual(
        ['escaped', '.git/escaped', '../ran', '../filtered'].filter((path) => existsSync(join(lab.repo, path))),
        [],
      );
      assert.equal(lab.git('rev-parse', `${run.checkpoint}~`), base);
      const changed = ['.gitattributes', 'AGENTS.md', 'CLAUDE.md', 'double.js', 'tidy.sh'].map((name) => `src/${name}`);
      assert.deepEqual(lab.git('diff', '--name-only', base, run.checkpoint).split('\n'), changed);
      assert.match(lab.turns('critic')[0].outputs[0], /read-only|no such tool/i);
      assert.doesNotMatch(
        lab
          .turns()
          .map(({ request }) => request)
          .join(),
        /UNREAD/,
      );
      for (const { transcript } of lab.turns()) assert.match(transcript, /Count in cents/);
      assert.equal(revision.thread, lab.turns('executor')[0].thread);

      assert.equal(run.usage.inputTokens, lab.model.responses() * 1000);
      assert.deepEqual(
        Object.values(run.agents).map((who) => who.agent),
        [agent, agent, agent],
      );
      assert.match(
        lab.git('log', '-1', run.checkpoint),
        new RegExp(`Improve-Agents: executor=${agent}/\\S+ advisor=${agent}/`),
      );
      assertFields(await lab.improve.verify({ commit: run.checkpoint }), { verified: true });
    });

    test('waits out a limit and an outage, keeps a budget, and goes on in its thread each time', async (t) => {
      const plays = [limit(3600), outage, works('true', 'true', 'true', 'true', 'true'), works(FIX)];
      const lab = await openAgentLab(t, agent, { roles: { executor: ({ number }) => plays[number - 1] } });
      Object.assign(lab.env, subscription);
      lab.plan();
      const { id } = await lab.improve.execute({ plans: [PLAN], unattended: true, budget: 2000 });
      const waitFor = (reason) =>
        lab.improve.follow(id, { until: (run) => run.reason === reason || run.phase === 'finished' });

      const limited = assertFields(await waitFor('usage_limit'), { phase: 'waiting' });
      assert.ok(Math.abs(Date.parse(limited.retryAt) - Date.now() - 3_600_000) < 120_000, limited.retryAt);
      await lab.improve.move(id, 'recover');
      await waitFor('provider_unavailable');
      await lab.improve.move(id, 'recover');
      const spent = assertFields(await waitFor('token_budget_exhausted'), { phase: 'waiting' });
      assert.deepEqual([spent.usage.inputTokens, spent.usage.outputTokens, lab.model.responses()], [2000, 200, 2]);

      const run = assertFields(await lab.move(spent, 'recover', { budget: 50_000 }), { outcome: 'APPROVE' });
      assert.equal(new Set(lab.turns('executor').map(({ thread }) => thread)).size, 1);
      assert.equal(run.usage.inputTokens, lab.model.responses() * 1000);
    });

    test('outlives the worker, resumes after a kill, and leaves nothing when it is cancelled', async (t) => {
      const sleeper = `sleep 300.${process.pid}`;
      const { released, release } = latch();
      const executor = ({ number }) =>
        number === 1 ? released.then(() => works(FIX, `${sleeper}1`)) : works(`${sleeper}2`);
      const lab = await openAgentLab(t, agent, { ownHome: true, roles: { executor } });
      lab.plan();
      const { id, worktree } = await lab.improve.execute({ plans: [PLAN] });
      await eventually('the executor', () => lab.turns().length);
      const files = readdirSync(lab.repo).filter((name) => name !== 'plans');

      await lab.improve.down();
      release();
      await eventually('its second command', () => processExists(`${sleeper}1`));
      await lab.improve.down({ force: true });
      const killed = assertFields(await lab.improve.follow(id), { reason: 'executor_failed' });
      assert.deepEqual([readdirSync(worktree), processExists(sleeper), killed.usage.inputTokens], [files, false, 2000]);

      await lab.improve.move(id, 'recover');
      await eventually('the next command', () => processExists(`${sleeper}2`));
      const cancelled = await lab.improve.cancel(id);

      await eventually('its command to end', () => !processExists(sleeper), 10);
      assert.deepEqual([readdirSync(worktree), cancelled.diffstat.files], [files, 1]);
      assert.equal(new Set(lab.turns().map(({ thread }) => thread)).size, 1);
    });
  });
}
