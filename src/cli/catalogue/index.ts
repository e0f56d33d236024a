import type { CommandSpec } from '../command.js';
import { AFTERWARDS } from './afterwards.js';
import { FOLLOW_UP } from './follow-up.js';
import { INSTALLATION } from './installation.js';
import { PLANNING_COMMANDS } from './planning.js';
import { REFINE } from './refine.js';
import { LOOKING, RUNNING, STEERING } from './running.js';

/** Every command, under its heading. The help, the completions and the reference are made from this. */
export const CATALOGUE: Record<string, CommandSpec[]> = {
  Run: RUNNING,
  Inspect: LOOKING,
  Steer: STEERING,
  'Follow up': FOLLOW_UP,
  Plan: [...PLANNING_COMMANDS, ...REFINE],
  'Land and report': AFTERWARDS,
  Installation: INSTALLATION,
};

/** The first page of the help, in the order of a day's work. */
export const EVERY_DAY = [
  'init',
  'plan',
  'check',
  'execute',
  'status',
  'diff',
  'continue',
  'recheck',
  'amend',
  'land',
  'clean',
];

/** Commands that people expect, with what does that here. */
export const EXPECTED: Record<string, string> = {
  retry:
    'For a run that waits, run: improve continue ID\nFor one that has ended, fix its worktree or its plan, then run: improve recheck ID',
  merge:
    'To put approved work on your branch, run: improve land ID…\nTo try several together on a new branch, run: improve integrate ID…',
  pr: 'To push approved work and open its pull request, run: improve land ID --pr',
  list: 'To list the runs, run: improve status\nTo list the plans, run: improve check',
};
