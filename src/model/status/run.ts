// The status of one plan's run.

import type { Deferred } from '../../plan/types.js';
import type { Status } from './common.js';

export interface RunStatus extends Status {
  kind: 'run';
  plan: PlanName & { hash: string };
  worktree: string;
  branch: string;
  base: string;
  candidate: Candidate | null;
  checkpoint: string | null;
  rounds: Round[];
  /** What scrutiny found in the plan itself. */
  planFindings: Finding[];
  /** Done criteria that code did not check. */
  deferred: Deferred['text'][];
  diffstat: Diffstat | null;
}

export interface PlanName {
  id: string;
  title: string;
  path: string;
}

export interface Candidate {
  head: string;
  tree: string;
}

export interface Diffstat {
  files: number;
  insertions: number;
  deletions: number;
}

/** A repair takes the place of round 2, whose reviews it spends. */
export type RoundName = '1' | '2' | 'repair';

export type Reviewer = 'advisor' | 'critic';

export interface Round {
  name: RoundName;
  tree: string;
  verdict: 'APPROVE' | 'REVISE' | 'BLOCK';
  gates: GateResult[];
  outOfScope: string[];
  findings: Finding[];
  /** Whether the advisor pass and the critic were asked. */
  reviewed: boolean;
}

export interface GateResult {
  command: string;
  passed: boolean;
  /** What was expected and what came. */
  detail: string;
  /** The end of a failed gate's output. */
  output: string;
}

export interface Finding {
  /** "checks" is Improve's own code. */
  source: Reviewer | 'scrutiny' | 'checks' | 'person';
  severity: 'BLOCKER' | 'MAJOR' | 'MINOR';
  file: string | null;
  line: number | null;
  problem: string;
  fix: string;
  /** Whether it repeats a finding of round 1, which the revision therefore did not fix. */
  survived: boolean;
}

export function isRun(status: Status): status is RunStatus {
  return status.kind === 'run';
}
