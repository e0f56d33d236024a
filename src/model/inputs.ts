import { COMMANDS } from './commands.js';
import type { RunOptions } from './options.js';
import type { RecordKind } from './status/words.js';

export interface WorkInput {
  /** An absolute path that the worker's owner has registered. */
  repository: string;
  /** The installation that must do the work. Without it, the first worker that serves the repository does. */
  host?: string;
  /** True refuses a text that has had a run, and false runs it in any case. By default only an open run refuses it. */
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

export interface IntegrateInput extends WorkInput {
  /** Whole ids of batches or runs. */
  ids?: string[];
  base?: string;
}

export interface AuditInput extends WorkInput {
  /** The words after `improve audit`. */
  audit?: string[];
  options?: { unattended?: boolean; budget?: number; wait?: number; choose?: 'top' | 'all' | 'none' };
  /** Takes the words, the options and the environment that were saved with this schedule. */
  schedule?: string;
}

export interface RefineInput<Options> extends WorkInput {
  plan?: string;
  options?: Partial<Options>;
}

export interface RepairInput extends WorkInput {
  /** Names what the owner's command left on disk for this repair. */
  staged?: string;
  /** Names the mark that says that the owner's command has asked for it. */
  mark?: string;
}

/** The workflow that does each kind of work. */
export const WORKFLOW_TYPES: Record<RecordKind, string> = {
  run: COMMANDS.execute.workflow,
  batch: 'executeBatch',
  integration: 'integrate',
  landing: 'land',
  watch: 'watchPullRequest',
  audit: 'audit',
  'audit-run': 'auditAndExecute',
  plan: 'writePlan',
  'plan-run': 'planAndExecute',
  'review-plan': 'reviewPlan',
  split: 'splitPlan',
  refine: 'refineExecPlan',
  converge: 'convergePlan',
  consult: 'consultTree',
};

/** The kind of work that a schedule's firings do. */
export function scheduledKind({ audit, label }: { audit?: string[] | null; label?: string }): RecordKind {
  if (audit) return 'audit-run';
  return label ? 'plan-run' : 'batch';
}

export const REPAIR_WORKFLOW = 'repairPlan';

/** A worktree is on one disk, so a run's activities go to a queue that only that host polls. */
export function hostQueue(taskQueue: string, host: string): string {
  return `${taskQueue}@${host}`;
}

/** A workflow task that a dying worker held is given to the next one after this long. The default is twice that. */
export const WORKFLOW_TASK_TIMEOUT = '5 seconds';

/** Work that has its record, and waits for a workflow to start it as a child. */
export interface Recorded {
  id: string;
  title?: string;
}
