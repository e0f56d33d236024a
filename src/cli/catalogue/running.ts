import type { CommandSpec, OptionSpec } from '../command.js';
import {
  AGENTS,
  BUDGET,
  DETACH,
  GRANT,
  HOLD,
  JOBS,
  LANE,
  PULL_REQUESTS,
  REFRESH_ENV,
  SCRUTINIZE,
  SETUP,
  UNATTENDED,
} from './options.js';

const AGAIN: OptionSpec = { flags: '--again', description: 'start a new run even if this exact plan has run before' };
const MESSAGE: OptionSpec = {
  flags: '-m, --message <text>',
  description: "the commit message (default: the executor's title and description)",
};
const BASE: OptionSpec = {
  flags: '--base <ref>',
  description: 'start from this commit instead of HEAD and the dependencies',
};
const MORE_TOKENS: OptionSpec = {
  ...BUDGET,
  description: 'allow this many more tokens (default: the first budget again)',
};
const RUN_OPTIONS = [LANE, HOLD, DETACH, UNATTENDED, SCRUTINIZE, AGAIN, SETUP, BUDGET, GRANT, ...AGENTS];

export const RUNNING: CommandSpec[] = [
  {
    usage: 'check [plans...]',
    summary: 'Show what a plan would run, enforce and defer',
    details:
      'It needs no model or server and changes nothing. A folder with tasks.md is one plan, and any other means all the plans in it.',
    options: [
      { flags: '--run', description: 'also run setup and the gates on HEAD, in the sandbox, with no token' },
      { flags: '--pin', description: 'print the gates as a block to paste into the plan' },
    ],
    examples: ['check', 'check 012 --run', 'check 012 --pin', 'check docs/plans'],
  },
  {
    usage: 'execute [plans...]',
    summary: 'Run one plan, several, or every TODO plan',
    details:
      'A plan is a file, a folder with tasks.md, a number or a name. Any other folder, given last, names the repository. Ctrl-C detaches.',
    options: [
      ...RUN_OPTIONS,
      { flags: '--task <text>', description: 'run this task instead of a plan, under the configured gates' },
      { flags: '--parts', description: 'run each group, phase or task of a plan as its own reviewed commit' },
      BASE,
      JOBS,
      ...PULL_REQUESTS,
      { flags: '--dry-run', description: 'print the order of the plans, and start nothing' },
      { flags: '--anywhere', description: 'on a cluster, let any worker take it' },
    ],
    examples: [
      'execute plans/001-fix-add.md',
      'execute 012 014 --jobs 2',
      'execute openspec/changes/add-export --parts',
      'execute --unattended --budget 2m --pr',
      'execute --task "Retry failed uploads"',
    ],
  },
  {
    usage: 'next <id> <checkpoint> <plan>',
    summary: "Start a plan from a run's exact checkpoint",
    options: RUN_OPTIONS,
    examples: ['next 001-fix-add 4f2a9c1 plans/002-add-tests.md'],
  },
  {
    usage: 'schedule <action> [name]',
    summary: 'Run every TODO plan, unattended, on a cron schedule',
    details:
      'The action is add, edit, list, trigger, pause, unpause or remove. "edit" changes only the flags that it is given. Firings never overlap, and use the environment of "add".',
    words: ['add', 'edit', 'list', 'trigger', 'pause', 'unpause', 'remove'],
    options: [
      { flags: '--cron <expression>', description: 'when it fires' },
      { flags: '--timezone <zone>', description: "the cron's time zone (default: this machine's)" },
      { flags: '--audit [arguments]', description: 'audit and plan first, as "improve run" with these arguments' },
      { flags: '--label <label>', description: 'plan and execute the new GitHub issues that have this label' },
      LANE,
      HOLD,
      SCRUTINIZE,
      SETUP,
      BUDGET,
      JOBS,
      { ...BASE, description: 'the branch that each night starts from (default: the current one)' },
      { ...REFRESH_ENV, description: "with edit: replace its saved environment with this shell's" },
      ...PULL_REQUESTS,
      { flags: '--no-hold', description: 'with edit: stop holding' },
      { flags: '--no-scrutinize', description: 'with edit: stop having plans read first' },
      { flags: '--no-pr', description: 'with edit: stop pushing' },
      { flags: '--no-watch', description: 'with edit: stop watching pull requests' },
      ...AGENTS,
    ],
    examples: [
      'schedule add nightly --cron "0 3 * * *"',
      'schedule add weekly --cron "0 2 * * 6" --audit "deep security"',
      'schedule edit nightly --base origin/main --budget 5m',
      'schedule list',
    ],
  },
];

export const LOOKING: CommandSpec[] = [
  {
    usage: 'status [id]',
    summary: 'Show what needs you, is running and is ready to land, or one run',
    details:
      "An id may be a plan's number or a prefix, and then means this repository's newest such run. It needs no server.",
    options: [{ flags: '--all', description: "also list replaced and cancelled runs, and other repositories'" }],
    examples: ['status', 'status 001-fix'],
  },
  {
    usage: 'watch [id]',
    summary: 'Follow a run until it waits or ends',
    options: [DETACH],
    examples: ['watch 001-fix'],
  },
  {
    usage: 'logs [id]',
    summary: "Show what a run's agents and commands did",
    options: [{ flags: '-f, --follow', description: 'keep showing it until the run waits or ends' }],
    examples: ['logs 001-fix', 'logs --follow'],
  },
  {
    usage: 'diff [id]',
    summary: "Show a run's change",
    options: [
      { flags: '--stat', description: 'list its files, with lines added and removed' },
      { flags: '--raw', description: 'keep control characters, for git apply' },
    ],
    examples: ['diff 001-fix', 'diff 001 --stat'],
  },
];

export const STEERING: CommandSpec[] = [
  {
    usage: 'continue [id]',
    summary: 'Continue a run that waits, or follow one that is running',
    details:
      'It does whichever of resume, recover and watch applies. If preflight failed and "setup" or "gates" have changed, it starts the run again. It never approves: where you must choose, it lists the choices.',
    options: [MORE_TOKENS, REFRESH_ENV, GRANT, DETACH],
    examples: ['continue', 'continue 001 --refresh-env'],
  },
  {
    usage: 'resume <id>',
    summary: 'Repeat a failed preflight, once',
    options: [REFRESH_ENV, GRANT, DETACH],
    examples: ['resume 001-fix'],
  },
  {
    usage: 'recover <id>',
    summary: 'Retry a failed agent call, once',
    details: 'After a usage limit, an outage, a refusal or a failed sign-in it means "try now", and does not count.',
    options: [MORE_TOKENS, REFRESH_ENV, GRANT, DETACH],
    examples: ['recover 001-fix', 'recover 001-fix --budget 200k'],
  },
  {
    usage: 'repair <id>',
    summary: 'Check and review a worktree that you fixed, once',
    details:
      'For a run blocked only by its gates or scope, under the plan as it was. "recheck" does the same for any run, as often as you like.',
    options: [DETACH],
    examples: ['repair 001-fix'],
  },
  {
    usage: 'approve <id>',
    summary: 'Commit a held run',
    options: [MESSAGE, DETACH],
    examples: ['approve 001-fix -m "fix: add"'],
  },
  {
    usage: 'reject <id>',
    summary: 'End a held run without a commit',
    options: [{ ...MESSAGE, description: 'why' }],
    examples: ['reject 001-fix'],
  },
  {
    usage: 'revise <id> <findings>',
    summary: 'Send a held run back with your findings',
    details: 'Findings are a file or a text, of up to 16,384 characters. This uses the second round.',
    options: [GRANT, DETACH],
    examples: ['revise 001-fix "Handle negative amounts too."', 'revise 001-fix notes.md'],
  },
  {
    usage: 'answer <id> <text>',
    summary: 'Answer an executor that stopped, a planner or a workflow that asks',
    details: 'An executor goes on in a new run, with its thread, its files and the rounds that were left.',
    options: [HOLD, BUDGET, UNATTENDED, DETACH],
    examples: ['answer 001 "Refuse strings with a TypeError."', 'answer audit-app 1,3'],
  },
  { usage: 'cancel <id>', summary: 'End a run or a batch, and keep its worktrees', examples: ['cancel 001-fix'] },
  {
    usage: 'candidate <worktree>',
    summary: 'Print the commit and the tree that a worktree holds',
    examples: ['candidate "$worktree"'],
  },
  {
    usage: 'checkpoint <worktree> <tree>',
    summary: 'Commit a held run, if it holds exactly this tree',
    options: [MESSAGE],
    examples: ['checkpoint "$worktree" "$tree" --message "fix: add"'],
  },
];
