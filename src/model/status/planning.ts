// What the advisor's workflows report. It is copied into history at every change, so each text in it is bounded.

import type { AuditArguments, Category } from '../audit-arguments.js';
import type { Status } from './common.js';
import type { Finding } from './run.js';
import { PLANNING_KINDS, type PlanningKind } from './words.js';

export const LEVELS = ['HIGH', 'MEDIUM', 'LOW'] as const;
export type Level = (typeof LEVELS)[number];
export const EFFORTS = ['S', 'M', 'L'] as const;
export type Effort = (typeof EFFORTS)[number];

export const MAX_DRAFTS = 3;

export interface PlanningStatus extends Status {
  kind: PlanningKind;
  /** The commit that every agent reads, and that every plan is stamped with. */
  base: string;
  audit: Audit | null;
  choice: Choice | null;
  plans: PlanResult[];
  /** The work whose planner this one answers. */
  follows?: string;
  /** The batch that executes the plans. */
  batch: string | null;
}

export interface Audit extends AuditArguments {
  /** Best first. Direction options come last, and their numbers follow on. */
  findings: AuditFinding[];
  dropped: Dropped[];
  notAudited: string[];
}

export interface Rating {
  impact: Level;
  effort: Effort;
  /** That the fix breaks something. */
  risk: Level;
  confidence: Level;
}

export interface AuditFinding extends Rating {
  number: number;
  title: string;
  category: Category;
  /** As "file:line". Code found the quoted text at each. */
  evidence: string[];
  consequence: string;
  score: number;
  /** Findings whose fixes must land first. */
  needs: number[];
  /** Only in the audit of a branch. */
  origin: 'introduced' | 'pre-existing' | null;
  /** Whether an earlier audit failed to make a plan of it. */
  triedBefore: boolean;
}

export type DropReason =
  | 'no_evidence'
  | 'duplicate'
  | 'by_design'
  | 'wrong'
  | 'not_worth_doing'
  | 'rejected_before'
  | 'already_planned'
  | 'below_the_cut';

export interface Dropped {
  title: string;
  reason: DropReason;
  detail: string;
}

export interface Choice {
  /** In dependency order. */
  numbers: number[];
  by: 'person' | 'default';
}

/** One plan to write or review. */
export interface PlanResult {
  /** Names its folder in the record. */
  key: string;
  title: string;
  /** The keys of the plans that it builds on. */
  needs: string[];
  /** Null while it is being worked on. */
  verdict: 'READY' | 'BLOCKED' | null;
  /** Where it is in the repository. */
  path: string | null;
  detail: string | null;
  /** Whether its planner declined, with that detail. The owner can answer. */
  asks?: boolean;
  /** What stands against a BLOCKED plan. */
  objections: Finding[];
  /** The file in the record that holds a text which was not saved, or was replaced. */
  kept: string | null;
  /** The file in the record that shows what a review changed. */
  diff?: string;
  /** The issue that it was published as, or is written from. */
  issue: string | null;
  /** Set if someone without write access wrote that issue, so that the owner must approve the plan. */
  outsider?: string;
}

/** The reasons to wait that ask a person something, as opposed to reporting trouble. */
export const QUESTIONS = [
  'choice',
  'launcher_approval',
  'issue_approval',
  'sensitive_issue',
  'sensitive_change',
] as const;
export type Question = (typeof QUESTIONS)[number];

export function isPlanning(status: Status): status is PlanningStatus {
  return PLANNING_KINDS.some((kind) => kind === status.kind);
}

export function isAsking({ phase, reason }: Status): boolean {
  return phase === 'waiting' && QUESTIONS.some((question) => question === reason);
}
