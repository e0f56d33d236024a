// What is known of a refinement. Workflows import this, so it stays pure.
import type { Fingerprinted, Status } from './common.js';
import type { StopReason } from './words.js';

interface Refinement extends Fingerprinted {
  /** The plan, as an absolute path. */
  file: string;
  /** Where the new text is: `file`, or a file in the run's record if `file` was left alone. */
  savedAt: string | null;
}

export interface RefineStatus extends Refinement {
  kind: 'refine';
  /** Null while it works, and after a skip. */
  report: Report | null;
  /** Of the plan's text as this run leaves it. */
  textHash: string;
}

export interface Report {
  fixed: string[];
  added: string[];
  strengthened: string[];
  flagged: string[];
  /** How many of its edits were refused. Reports of 0.1.0 lack it. */
  notApplied?: number;
  score: number;
  reason: string;
}

export const STRICTNESS = ['fast', 'balanced', 'strict'] as const;
export type Strictness = (typeof STRICTNESS)[number];

export interface ConvergeStatus extends Refinement {
  kind: 'converge';
  strictness: Strictness;
  /** The number of the last pass, counted on from the plan's own marker. */
  iteration: number;
  /** The closure checks that the last pass left unmet. */
  unmet: string[];
  /** The one question that was put to the owner. */
  question: (Question & { answer: string | null }) | null;
  /** Time spent in passes. Waiting for a person does not count against the limit. */
  workedMs: number;
  /** Agent calls that gave no usable reply, outages aside. Only the first may be recovered. */
  failures: number;
  /** Null while it works. */
  stopReason: StopReason | null;
}

export interface Question {
  text: string;
  options: string[];
  recommended: string;
  /** Whether the plan cannot be carried out without the answer. */
  blocking: boolean;
}

export function isRefine(status: Status): status is RefineStatus {
  return status.kind === 'refine';
}

export function isConverge(status: Status): status is ConvergeStatus {
  return status.kind === 'converge';
}

export function isAsking(status: Status): boolean {
  return status.phase === 'waiting' && status.reason === 'question';
}
