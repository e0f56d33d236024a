import type { CommandSpec, OptionSpec } from '../command.js';
import {
  AGENTS,
  BUDGET,
  CRITIC,
  DETACH,
  GRANT,
  HOLD,
  JOBS,
  LANE,
  PULL_REQUESTS,
  SETUP,
  UNATTENDED,
} from './options.js';

const ISSUES: OptionSpec = { flags: '--issues', description: 'publish each ready plan as a GitHub issue, through gh' };
const CHOOSE: OptionSpec = {
  flags: '--choose <findings>',
  description: 'answer beforehand: top, all or none',
  values: ['top', 'all', 'none'],
};
const WAIT: OptionSpec = {
  flags: '--wait <minutes>',
  description: 'how long to wait for your choice (default: 30 in a terminal, else 0, which asks you nothing)',
  type: 'number',
};
const ISSUE: OptionSpec = {
  flags: '--issue <number>',
  description: 'write the plan from this GitHub issue',
  type: 'number',
};
const LABEL: OptionSpec = {
  flags: '--label <label>',
  description: 'write a plan from each new GitHub issue with this label',
};
const ASK: OptionSpec = { flags: '--ask', description: 'wait for your approvals even without a terminal' };
const USUAL = [ISSUES, UNATTENDED, BUDGET, DETACH];
const PLANNING = [...USUAL, ...CRITIC];

const WORDS =
  'Its words are an effort (quick, standard, deep), categories (bugs, security, perf, tests, debt, dependencies, dx, docs), ' +
  '"branch" for what changed since the default branch, or "next" for product direction.';

export const PLANNING_COMMANDS: CommandSpec[] = [
  {
    usage: 'audit [words...]',
    summary: 'Find what is worth doing, and plan what you choose',
    details: `${WORDS} With nobody there to choose, it plans the top three to five findings.`,
    options: [CHOOSE, WAIT, ...PLANNING],
    examples: ['audit', 'audit deep security', 'audit branch --choose none', 'audit quick --issues'],
  },
  {
    usage: 'run [words...]',
    summary: 'Audit, plan, scrutinize and execute, in one go',
    details: `${WORDS} With --issue or --label it makes no audit. It exits as the batch of its plans does.`,
    options: [CHOOSE, WAIT, ISSUE, LABEL, LANE, HOLD, JOBS, SETUP, GRANT, ...PULL_REQUESTS, ...USUAL, ...AGENTS],
    examples: ['run quick', 'run bugs tests --unattended --budget 2m --detach', 'run --label improve --pr --watch'],
  },
  {
    usage: 'plan [description...]',
    summary: 'Write one plan from a description, or from an issue',
    details: 'The description is a text, or a file that holds it.',
    options: [ISSUE, ASK, ...PLANNING],
    examples: ['plan "Retry failed uploads three times"', 'plan notes/retry.txt --issues', 'plan --issue 42'],
  },
  {
    usage: 'review-plan <plan...>',
    summary: 'Check a plan against the code, and fix it: READY or BLOCKED',
    details: 'A plan that needs fixing is rewritten in place, and its old text is kept.',
    options: [ASK, ...PLANNING],
    examples: ['review-plan 012', 'review-plan plans/012-retry.md --issues'],
  },
  {
    usage: 'reconcile',
    summary: 'Check the index of plans against git and the runs, and fix it',
    details: 'It calls no model, unless given --replan or --split.',
    options: [
      { flags: '--dry-run', description: 'say what would change, and change nothing' },
      { flags: '--replan', description: 'then review the plans that the code has moved away from' },
      { flags: '--split <id>', description: 'split the plan of a run that failed both rounds, or retire it' },
      ASK,
      ...PLANNING,
    ],
    examples: ['reconcile', 'reconcile --replan', 'reconcile --split 012-retry'],
  },
];
