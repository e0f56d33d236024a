import type { OptionSpec } from '../command.js';

export const DETACH: OptionSpec = { flags: '--detach', description: 'print the status at once instead of following' };
export const UNATTENDED: OptionSpec = {
  flags: '--unattended',
  description: 'retry a failed agent call once, and wait out limits and outages',
};
export const BUDGET: OptionSpec = {
  flags: '--budget <tokens>',
  description: 'stop after this many uncached tokens, such as 500k',
  type: 'number',
};
export const JOBS: OptionSpec = {
  flags: '--jobs <n>',
  description: 'plans to run at once (default: 4)',
  type: 'number',
};
export const HOLD: OptionSpec = { flags: '--hold', description: 'wait for "approve" before committing' };
export const SCRUTINIZE: OptionSpec = { flags: '--scrutinize', description: 'have a critic read the plan first' };
export const SETUP: OptionSpec = {
  flags: '--setup <command>',
  description: 'make a fresh checkout ready (repeatable)',
  type: 'list',
};
export const LANE: OptionSpec = {
  flags: '--lane <lane>',
  description: "the executor's model: economy, standard or deep",
  values: ['economy', 'standard', 'deep'],
};
export const GRANT: OptionSpec = {
  flags: '--grant <root>',
  description: 'let the executor write .agents or .codex (repeatable)',
  type: 'list',
  values: ['.agents', '.codex'],
};
export const REFRESH_ENV: OptionSpec = {
  flags: '--refresh-env',
  description:
    "replace the run's saved environment with this shell's, and reread the settings that may have stopped it",
};
export const PULL_REQUESTS: OptionSpec[] = [
  { flags: '--pr', description: 'push each approved plan to your remote, and open its pull request' },
  { flags: '--watch', description: 'with --pr: answer failed checks and requested changes, at most twice' },
];
export const CRITIC: OptionSpec[] = [
  {
    flags: '--critic-agent <agent>',
    description: 'who reviews and plans: codex or claude',
    values: ['codex', 'claude'],
  },
  { flags: '--critic-model <model>', description: "that agent's model" },
];
export const AGENTS: OptionSpec[] = [
  { flags: '--agent <agent>', description: 'who executes: codex or claude', values: ['codex', 'claude'] },
  { flags: '--model <model>', description: "that agent's model, in place of the lane's" },
  ...CRITIC,
];
