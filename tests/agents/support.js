import { join } from 'node:path';
import { openLab } from '../support/lab.js';
import { needs } from '../support/needs.js';
import { approves, FIX, works } from '../support/plays.js';
import { startClaudeModel } from './claude-model.js';

export const WITH_CLAUDE = process.env.IMPROVE_TEST_ISOLATED
  ? needs('bwrap')
  : { skip: 'needs Linux with user namespaces and iproute2, to cut Claude Code off from the network' };

/** A lab in which that agent has every role. `model` and `turns` are those of the model behind it. */
export async function openAgentLab(t, agent, { roles = {}, ...options } = {}) {
  const lab = await openLab(t, { roles, ...options });
  if (agent === 'codex') return lab;

  const claude = await startClaudeModel(
    (turn) => roles[turn.role]?.(turn) ?? (turn.role === 'executor' ? works(FIX) : approves()),
  );
  t.after(claude.close);
  Object.assign(lab.env, {
    ...{ HOME: join(lab.root, 'user'), CLAUDE_CONFIG_DIR: join(lab.root, 'claude') },
    ...{ ANTHROPIC_BASE_URL: claude.url, ANTHROPIC_API_KEY: 'made-up-for-tests' },
    ...{ CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', CLAUDE_CODE_MAX_RETRIES: '0' },
  });
  lab.write('../user/.keep', '');
  lab.write('../config/improve/improve.json', JSON.stringify({ lanes: { standard: { agent } }, critic: { agent } }));
  return Object.assign(lab, {
    codex: lab.model,
    model: claude,
    turns: (role) => claude.turns.filter((turn) => !role || turn.role === role),
  });
}
