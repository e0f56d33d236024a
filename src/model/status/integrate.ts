import { listOf } from '../../base/text/plain.js';
import type { Status } from './common.js';
import type { GateResult, PlanName } from './run.js';

export interface IntegrationStatus extends Status {
  kind: 'integration';
  /** The batch whose checkpoints it merges, if it was given just that. */
  batch: string | null;
  base: string;
  branch: string;
  worktree: string;
  /** The tip of the branch, once the merges are made. */
  commit: string | null;
  /** In the order of merging. */
  plans: Merged[];
  /** Distinct gates: one that several plans share runs once. */
  gates: { passed: number; failed: number };
  failures: Failure[];
}

export interface Merged {
  plan: PlanName;
  run: string;
  checkpoint: string;
  /** One that is "behind" builds on a plan that conflicts or was reverted. All three are left out. */
  state: 'pending' | 'merged' | 'already_merged' | 'conflict' | 'reverted' | 'behind';
  /** The plans that it conflicts with or is behind. A conflict with none is with the base. */
  against: string[];
  paths: string[];
}

/** A gate that passed on its plan's checkpoint, and fails on the combined tree. */
export interface Failure extends Omit<GateResult, 'passed'> {
  /** The plan whose gate it is. */
  plan: string;
  /** What makes it fail. "target" means that it fails with no plan; "unsteady", that it passed when run again; null, that nobody has looked. */
  cause: 'plan' | 'base' | 'target' | 'unsteady' | null;
  brokenBy: string | null;
}

export function isIntegration(status: Status): status is IntegrationStatus {
  return status.kind === 'integration';
}

export function isLeftOut({ state }: Merged): boolean {
  return state === 'conflict' || state === 'reverted' || state === 'behind';
}

export function describeMerge({ state, against, paths }: Merged): string {
  const plans = `${against.length > 1 ? 'plans' : 'plan'} ${listOf(against)}`;
  if (state === 'behind') return `left out: builds on ${plans}`;
  if (state === 'reverted') return 'left out: the base has reverted it';
  if (state !== 'conflict') return state.replace('_', ' ');
  return `left out: conflicts with ${against.length ? plans : 'the base'} in ${listOf(paths)}`;
}

export function describeFailure({ plan, cause, brokenBy }: Failure): string {
  if (cause === 'plan') return `Plan ${brokenBy} breaks a gate of plan ${plan}`;
  if (cause === 'base') return `A change in the base breaks a gate of plan ${plan}`;
  if (cause === 'target') return 'This gate fails on the target already, before any plan is added';
  if (cause === 'unsteady') return `A gate of plan ${plan} failed, then passed when run with that plan's gates alone`;
  return `A gate of plan ${plan} fails`;
}
