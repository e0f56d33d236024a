// What is known of a run. The workflow owns it, its Query returns it, and the run's record holds a copy.
import type { Deferred } from '../../plan/types.js';

/** The version of the files in a run's folder. */
export const RECORD_FORMAT = 1;

/** DONE is the success of work that ends in no commit, such as an audit. */
export type Outcome = 'APPROVE' | 'DONE' | 'BLOCK' | 'STOPPED' | 'INCONCLUSIVE' | 'CANCELLED';

export type Move = 'resume' | 'recover' | 'repair' | 'approve' | 'reject' | 'revise' | 'answer';

export interface Usage {
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
}

/** Why a run waits or has ended. */
export interface Stop {
  outcome: Outcome;
  reason: string | null;
  /** The reason in a sentence, with its cause. */
  detail: string | null;
}

/** What every kind of workflow reports. */
export interface Status {
  format: number;
  kind: string;
  id: string;
  title: string;
  repository: string;
  /** The installation that holds the run's files. */
  host: string;
  /** The workflow that started this one. */
  parent: string | null;
  /** "queued", a working phase such as "executing", "waiting" or "finished". */
  phase: string;
  outcome: Outcome | null;
  reason: string | null;
  detail: string | null;
  /** What a person may do now, apart from cancelling. */
  moves: Move[];
  /** The command to type now. */
  next: string | null;
  /** When a waiting run goes on by itself. */
  retryAt: string | null;
  /** The trouble with the provider that the run has not yet got past. */
  outage: string | null;
  warnings: string[];
  usage: Usage;
  budget: number | null;
  timeline: { phase: string; at: string }[];
  startedAt: string;
  updatedAt: string;
  /** Grows with every change, so that a late copy never replaces a newer one. */
  revision: number;
}

export interface PlanName {
  id: string;
  title: string;
  path: string;
}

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

export const NO_USAGE: Usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };

export function sumUsage(usages: Usage[]): Usage {
  const sum = (key: keyof Usage): number => usages.reduce((total, usage) => total + usage[key], 0);
  return {
    inputTokens: sum('inputTokens'),
    cachedInputTokens: sum('cachedInputTokens'),
    outputTokens: sum('outputTokens'),
  };
}

/** What counts against a budget. Like Codex, it leaves out input that the provider had cached. */
export function tokensSpent(usage: Usage): number {
  return usage.inputTokens - usage.cachedInputTokens + usage.outputTokens;
}

export function isRun(status: Status): status is RunStatus {
  return status.kind === 'run';
}

/** Whether nothing more will happen without a person. */
export function isSettled(status: Pick<Status, 'phase' | 'retryAt'>): boolean {
  return status.phase === 'finished' || (status.phase === 'waiting' && status.retryAt === null);
}

export function hasReached(status: Status, phase: string): boolean {
  return status.timeline.some((entry) => entry.phase === phase);
}

export function newStatus<Kind extends string>(
  known: { kind: Kind } & Pick<Status, 'id' | 'title' | 'repository' | 'host'> & Partial<Omit<Status, 'kind'>>,
): Status & { kind: Kind } {
  const now = new Date().toISOString();
  return {
    format: RECORD_FORMAT,
    parent: null,
    phase: 'queued',
    outcome: null,
    reason: null,
    detail: null,
    moves: [],
    next: null,
    retryAt: null,
    outage: null,
    warnings: [],
    usage: NO_USAGE,
    budget: null,
    timeline: [],
    startedAt: now,
    updatedAt: now,
    revision: 0,
    ...known,
  };
}
