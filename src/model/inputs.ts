import type { RunOptions } from './options.js';

export interface WorkInput {
  /** An absolute path that the worker's owner has registered. */
  repository: string;
  /** The installation that must do the work. Without it, the first worker that serves the repository does. */
  host?: string;
  /** When a host is chosen: refuse, and name the earlier run, if one of them has run this text. */
  once?: boolean;
}

export interface PlanInput extends WorkInput {
  plan: string;
  options?: RunOptions;
}

export interface BatchInput extends WorkInput {
  /** None means every TODO plan. */
  plans?: string[];
  options?: RunOptions & { jobs?: number };
  /** Takes the options and the environment that were saved with this schedule. */
  schedule?: string;
}

/** A worktree is on one disk, so a run's activities go to a queue that only that host polls. */
export function hostQueue(taskQueue: string, host: string): string {
  return `${taskQueue}@${host}`;
}

export const SEARCH_ATTRIBUTES = [
  'ImproveRepository',
  'ImprovePlan',
  'ImprovePhase',
  'ImproveOutcome',
  'ImproveReason',
] as const;

/** A workflow task that a dying worker held is given to the next one after this long. The default is twice that. */
export const WORKFLOW_TASK_TIMEOUT = '5 seconds';
