// What the scripted model does in a turn, and the plan that it does it for.

export const PLAN = 'plans/001-task.md';

/** Fixes the lab repository's one bug. */
export const FIX = `echo 'exports.double = (n) => n * 2;' > src/double.js`;

export function works(...commands) {
  return {
    commands,
    reply: { status: 'COMPLETE', steps: ['Done.'], stoppedBecause: null, filesChanged: [], notes: [] },
  };
}

export function approves(...commands) {
  return { commands, reply: { verdict: 'APPROVE', findings: [] } };
}

export function objects(problem, finding = {}) {
  const findings = [{ severity: 'MAJOR', file: 'src/double.js', line: 1, problem, fix: 'Fix it.', ...finding }];
  return { reply: { verdict: 'NEEDS_REVISION', findings } };
}

export function usageLimit(secondsToReset) {
  const error = {
    type: 'usage_limit_reached',
    plan_type: 'plus',
    resets_at: Math.floor(Date.now() / 1000) + secondsToReset,
  };
  return { http: [429, { error }] };
}

/** The number of the plan that a turn is about. */
export function planOf({ transcript }) {
  return /Task number (\d+)/.exec(transcript)?.[1];
}

export function planText({
  id = '001',
  needs = 'none',
  scope = ['src/double.js'],
  done = ['`node check.js` exits 0'],
  fields = '',
} = {}) {
  return [
    `# Plan ${id}: Task number ${id}`,
    `## Status\n\n- **Depends on**: ${needs}\n${fields}`,
    `## Scope\n\n**In scope**:\n${scope.map((path) => `- \`${path}\``).join('\n')}`,
    '## Steps\n\n1. Do the task.',
    `## Done criteria\n\n${done.map((criterion) => `- [ ] ${criterion}`).join('\n')}\n`,
  ].join('\n\n');
}

/** For a plan's `fields`. */
export function environmentBlock(settings) {
  const block = JSON.stringify({ version: 1, launcher: ['env'], probes: [], ...settings });
  return `- **Improve contract**: \`1.0.0-codex.17\`\n\n\`\`\`json codex-improve-environment\n${block}\n\`\`\``;
}

/** For a plan's `fields`. */
export function gatesBlock(...gates) {
  return `\n\`\`\`json improve-gates\n${JSON.stringify(gates)}\n\`\`\``;
}
