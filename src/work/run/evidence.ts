// What the checks and the reviewers made of a round, in the run's own files. The workflow decides from summaries
// that have passed through Temporal; a commit is made, and later verified, from these files alone.

import { posix } from 'node:path';
import { readJson, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { CriticReply, ExecutorReport } from '../../model/replies.js';
import type { CommitText, RerunScript } from '../../model/status/run.js';
import {
  type Diffstat,
  type Finding,
  type GateResult,
  type Proof,
  type Reviewer,
  ROUND_NAMES,
  type RoundName,
  type Ruling,
} from '../../model/status/run.js';
import { upgradeChecks, upgradeReport, upgradeReview } from '../../model/upgrade.js';
import type { FileChange } from '../../system/git/diff.js';
import type { RunRecord } from '../../system/store/records.js';

export interface Checks {
  tree: string;
  /** Whether code found no fault. */
  passed: boolean;
  /** Whether the executor left the tree as it found it. */
  isEmpty: boolean;
  gates: GateResult[];
  outOfScope: string[];
  /** Changed paths that the scope neither lists nor rules out. The advisor pass judges them. */
  undecided: string[];
  /** Paths beyond the scope, with the executor's reasons. The advisor pass must accept each. */
  unlisted: (ExecutorReport['extraPaths'][number] & { acceptedBefore?: boolean })[];
  /** What the advisor pass rules on, in the order of its numbers. Null if it was asked for no rulings. */
  toJudge: Pick<Ruling, 'about' | 'text'>[] | null;
  changes?: FileChange[];
  /** How many more skipped steps there are than it was asked about. */
  unruled: number;
  /** The changed files whose diff is not in the reviewers' prompt, and the guidance that was cut. */
  notRead: string[];
  /** The settings of test runners and the scripts of gates that it changes. */
  changedChecks: string[];
  /** The scripts that had failed in the round before. */
  scripts: (RerunScript & { problem: string })[];
  /** What the advisor pass checks as a claim, and the commit will say. */
  message: CommitText | null;
  /** What the passes beside the gates have shown so far. */
  probe?: Probe;
  /** Only earlier releases settled it with the checks. */
  proof: Proof | null;
  findings: Finding[];
  diffstat: Diffstat;
}

/** The trees that a proof compares a candidate with, and what the gates did on them the first time. */
export interface Probe {
  /** The base, with every file of the change that judges it. */
  control: string;
  /** The control with the change's new files too. */
  withNewFiles: string;
  /** The change, with the base's versions of the tests that it edits or deletes. */
  withOldTests: string;
  hasTestChanges: boolean;
  editedTests: string[];
  shrunkTests: string[];
  /** On `withNewFiles`, or on the control if those are all of the change. Null if setup failed there. */
  withoutTheChange: GateFailure[] | null;
  oldTests: GateFailure[] | null;
}

export interface GateFailure extends GateResult {
  /** Its position among the run's gates. */
  at: number;
}

export interface Review {
  tree: string;
  job: string;
  /** The run that has that job, if this one reuses its answer. */
  run?: string;
  /** With the findings that follow from its rulings. */
  reply: CriticReply;
  rulings: Ruling[];
}

export interface Evidence extends Record<Reviewer, Review> {
  checks: Checks;
  proof: { proof: Proof | null };
  /** What Improve has found out about each of the reviewers' findings, by its key. */
  tested: Record<string, Pick<Finding, 'reproduced' | 'output' | 'notThere'>>;
}

export function roundPath(record: RunRecord, round: RoundName, file: string): string {
  return record.path('rounds', safeName(round), file);
}

export function saveEvidence<Kind extends keyof Evidence>(
  record: RunRecord,
  round: RoundName,
  kind: Kind,
  value: Evidence[Kind],
): void {
  writeJson(roundPath(record, round, `${safeName(kind)}.json`), value);
}

export function readEvidence<Kind extends keyof Evidence>(
  record: RunRecord,
  round: RoundName,
  kind: Kind,
): Evidence[Kind] | null {
  const stored = readJson<Checks>(roundPath(record, round, `${safeName(kind)}.json`));
  if (!stored || kind === 'proof' || kind === 'tested') return stored as Evidence[Kind] | null;
  return (kind === 'checks' ? upgradeChecks : upgradeReview)<Evidence[Kind]>(stored);
}

export function proofOf(record: RunRecord, round: RoundName): Proof | null {
  return (readEvidence(record, round, 'proof') ?? readEvidence(record, round, 'checks'))?.proof ?? null;
}

export function lastRound(record: RunRecord): RoundName | undefined {
  return ROUND_NAMES.findLast((name) => readEvidence(record, name, 'checks'));
}

export function readReport(record: RunRecord): ExecutorReport | null {
  const stored = readJson<object>(record.path('executor-report.json'));
  return stored && upgradeReport(stored);
}

/** The first turn's declared paths, title, description and replies hold, also if the revision does not repeat them. */
export function saveReport(record: RunRecord, report: ExecutorReport): void {
  const earlier = readReport(record);
  const title = report.title.trim() || earlier?.title;
  const description = report.description.trim() || earlier?.description;
  const replies = [
    ...new Map([...(earlier?.replies ?? []), ...report.replies].map((reply) => [reply.number, reply])).values(),
  ];
  const declared = [...(earlier?.extraPaths ?? []), ...report.extraPaths];
  const extraPaths = [...new Map(declared.map(({ path, why }) => [posix.normalize(path), why]))].map(([path, why]) => ({
    path,
    why,
  }));
  writeJson(record.path('executor-report.json'), { ...report, extraPaths, title, description, replies });
}
