// What each of the commands that start a run does. Other code asks this table, and not for a command's name.

import type { RunCommand } from './status/words.js';

export interface CommandTraits {
  workflow: string;
  /** Whether an executor works, and so may revise once. Without one, a person's work gets one round. */
  hasExecutor: boolean;
  /** Whether it has a branch and a worktree of Improve's, and ends in a checkpoint. */
  commits: boolean;
  /** Whether it takes over an earlier run's work. */
  followsARun: boolean;
  /** Whether it starts from the base, with no work done. */
  startsAfresh: boolean;
  /** Whether the owner gives it a request beyond the plan. */
  takesRequest: boolean;
}

export const COMMANDS: Record<RunCommand, CommandTraits> = {
  execute: {
    workflow: 'executePlan',
    hasExecutor: true,
    commits: true,
    followsARun: false,
    startsAfresh: true,
    takesRequest: false,
  },
  amend: {
    workflow: 'amendPlan',
    hasExecutor: true,
    commits: true,
    followsARun: true,
    startsAfresh: false,
    takesRequest: true,
  },
  answer: {
    workflow: 'answerPlan',
    hasExecutor: true,
    commits: true,
    followsARun: true,
    startsAfresh: false,
    takesRequest: true,
  },
  recheck: {
    workflow: 'recheckPlan',
    hasExecutor: false,
    commits: true,
    followsARun: true,
    startsAfresh: false,
    takesRequest: false,
  },
  review: {
    workflow: 'reviewBranch',
    hasExecutor: false,
    commits: false,
    followsARun: false,
    startsAfresh: false,
    takesRequest: false,
  },
};

/** For a run's status or its spec. */
export function traitsOf({ command }: { command: RunCommand }): CommandTraits {
  return COMMANDS[command];
}
