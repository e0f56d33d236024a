// The status of one plan's run.

import type { Deferred } from '../../plan/types.js';
import { traitsOf } from '../commands.js';
import type { Status } from './common.js';
import { needsOwner } from './common.js';
import type { Cause, RunCommand } from './words.js';

export interface RunStatus extends Status, Shown, Origin {
  kind: 'run';
  plan: PlanName & { hash: string };
  /** Empty for a review, which has none. */
  worktree: string;
  branch: string;
  base: string;
  /** For a review: its `--base`, as it was typed. */
  against?: string;
  candidate: Candidate | null;
  checkpoint: string | null;
  rounds: Round[];
  /** What scrutiny found in the plan itself. */
  planFindings: Finding[];
  /** Done criteria that code did not check. */
  deferred: Deferred['text'][];
  diffstat: Diffstat | null;
  /** The first of the paths that the last candidate changes. */
  files: string[];
  /** What the executor wrote for the commit of the last candidate. */
  message: CommitText | null;
  /** What stood against the last round, if the reason is `round_cap`. */
  cause: Cause | null;
  /** The executor's own words. Nothing has checked them. */
  notes: string[];
}

/** What a run starts from, and what it inherits. */
export interface Origin {
  command: RunCommand;
  /** The run whose branch and worktree this one took over. */
  follows: string | null;
  /** The last checkpoint of the runs that it follows. It stands until this run has its own. */
  earlierCheckpoint: string | null;
  /** What had changed since the run that it follows. */
  sinceThen: string[];
  waivers: Waiver[];
}

/** Begins the line of `sinceThen` that names a person's own edits. */
export const EDITED_BY_HAND = 'Edited by hand';

export const FROM_THE_BASE: Origin = {
  command: 'execute',
  follows: null,
  earlierCheckpoint: null,
  sinceThen: [],
  waivers: [],
};

/** The owner's word that a gate need not pass, that a path may change, or that a finding does not block. */
export interface Waiver {
  kind: 'gate' | 'path' | 'finding';
  /** For a finding: its id, its run and what it says. */
  what: string;
  reason: string;
  /** A finding's waiver holds for that one finding, in that review of that tree. */
  finding?: { tree: string; job: string; key: string };
}

/** In place of a plan's path, for work that has no plan file. */
export const NO_PLAN_FILE = '(none)';

/** What the last round showed, beyond passing or failing. */
export interface Shown {
  /** Null until a candidate has passed its gates, and with `"proof": "off"`. */
  proof: Proof | null;
  /** The advisor pass's word on what code could not check. */
  rulings: Ruling[];
  /** The unlisted paths that it accepted. */
  extraPaths: string[];
  /** The reasons to read the change before landing it. */
  attention: Attention[];
}

export const NOTHING_SHOWN: Shown = { proof: null, rulings: [], extraPaths: [], attention: [] };

/** Whether the gates notice the change. That does not show it to be right. */
export interface Proof {
  proven: boolean;
  /** Null if none does, and in the records of earlier releases. */
  by: 'tests' | 'new_files' | 'search' | null;
  /** The gate that notices it. */
  gate?: string;
  /** The gates on the control. Null if no test file changed, or if it could not be tried. */
  newTests: 'fail_on_base' | 'pass_on_base' | null;
  /** The gates on the change, with the base's versions of the tests that it edits or deletes. */
  oldTests: 'pass' | 'fail' | null;
}

export interface Attention {
  kind:
    | 'old_tests'
    | 'checks_changed'
    | 'weak_evidence'
    | 'not_checked'
    | 'not_read'
    | 'still_fails'
    | 'beyond_plan'
    | 'waived';
  text: string;
}

export interface Ruling {
  /** A deferred criterion, something that the executor says it skipped, or an unlisted path. */
  about: 'criterion' | 'skipped' | 'path';
  text: string;
  /** Null if none was given. */
  verdict: 'MET' | 'UNMET' | 'NEEDS_PERSON' | null;
  /** For a path, the executor's reason. */
  evidence: string;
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

export interface CommitText {
  /** Either may be empty. */
  title: string;
  description: string;
}

export interface Diffstat {
  files: number;
  insertions: number;
  deletions: number;
}

/** A repair takes the place of round 2, whose reviews it spends. */
export const ROUND_NAMES = ['1', '2', 'repair'] as const;
export type RoundName = (typeof ROUND_NAMES)[number];

export const REVIEWERS = ['advisor', 'critic'] as const;
export type Reviewer = (typeof REVIEWERS)[number];

export interface Round {
  name: RoundName;
  tree: string;
  verdict: 'APPROVE' | 'REVISE' | 'BLOCK';
  gates: GateResult[];
  outOfScope: string[];
  findings: Finding[];
  /** Whether the advisor pass and the critic were asked. */
  reviewed: boolean;
  /** The runs whose reviews of this very tree stood in for asking again. */
  reusedFrom?: string[];
  /** How many less severe findings only the record has. */
  moreFindings?: number;
  /** The scripts that had failed in the round before, as they did in this one. */
  scripts?: RerunScript[];
}

export interface RerunScript {
  /** The id of its finding. */
  id: string;
  /** Null if it could not start, or timed out. */
  fails: boolean | null;
  output: string;
}

export interface GateResult {
  command: string;
  passed: boolean;
  /** What was expected and what came. */
  detail: string;
  /** An excerpt of what it printed. A status keeps it only for a failure. */
  output: string;
  /** In a round: how it did in the trial, or null if it was not tried. */
  onBase?: 'passed' | 'failed' | null;
  /** Whether it failed, and passed when it was run once more. */
  flaky?: boolean;
}

export interface Finding {
  /** F1, F2 and so on, through all the rounds of a run. A finding about a plan has none. */
  id?: string;
  /** "checks" is Improve's own code. */
  source: Reviewer | 'scrutiny' | 'checks' | 'person';
  severity: 'BLOCKER' | 'MAJOR' | 'MINOR';
  file: string | null;
  line: number | null;
  problem: string;
  fix: string;
  /** Whether it repeats a finding of round 1, which the revision therefore did not fix. */
  survived: boolean;
  /** A reviewer's shell script that is meant to fail because of the fault. */
  script?: string | null;
  /** Whether that script failed. Null without one, and if it could not start or timed out. */
  reproduced?: boolean | null;
  /** What the script printed. */
  output?: string;
  /** Set if the file or the line that it cites is not there. */
  notThere?: 'file' | 'line';
  /** Whether the owner has overruled it. */
  waived?: boolean;
}

export function isRun(status: Status): status is RunStatus {
  return status.kind === 'run';
}

/** As far as the status itself can tell. A later run or a merge may have dealt with one that has ended. */
export function mayNeedOwner(status: Status): boolean {
  const { phase, outcome, reason } = status;
  const hasFailed = phase === 'finished' && (outcome === 'BLOCK' || outcome === 'STOPPED') && reason !== 'rejected';
  return needsOwner(status) || (hasFailed && isRun(status) && traitsOf(status).commits);
}
