// What the checks and the reviewers made of a round, in the run's own files. The workflow decides from summaries
// that have passed through Temporal; a commit is made, and later verified, from these files alone.

import { posix } from 'node:path';
import { readJson, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import { recordedReply } from '../../engine/agent.js';
import {
  type AdvisorReply,
  advisorReply,
  approves,
  type ExecutorReport,
  type ReviewReply,
  reviewReply,
} from '../../model/replies.js';
import {
  type Diffstat,
  type Finding,
  type GateResult,
  type Proof,
  REVIEWERS,
  type Reviewer,
  ROUND_NAMES,
  type RoundName,
  type Ruling,
} from '../../model/status/run.js';
import { upgradeChecks, upgradeReport, upgradeReview } from '../../model/upgrade.js';
import type { FileChange } from '../../system/git/diff.js';
import { RunRecord } from '../../system/store/records.js';
import { applyRulings } from './rulings.js';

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
  proof: Proof | null;
  /** The gate that failed with the base's versions of the tests. */
  oldTestsFailure?: GateResult;
  findings: Finding[];
  diffstat: Diffstat;
}

export interface Review {
  tree: string;
  job: string;
  /** The run that has that job, if this one reuses its approval. */
  run?: string;
  /** With the findings that follow from its rulings. */
  reply: ReviewReply;
  rulings: Ruling[];
}

interface Evidence extends Record<Reviewer, Review> {
  checks: Checks;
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
  return stored && (kind === 'checks' ? upgradeChecks : upgradeReview)<Evidence[Kind]>(stored);
}

export function lastRound(record: RunRecord): RoundName | undefined {
  return ROUND_NAMES.findLast((name) => readEvidence(record, name, 'checks'));
}

export function readReport(record: RunRecord): ExecutorReport | null {
  const stored = readJson<object>(record.path('executor-report.json'));
  return stored && upgradeReport(stored);
}

/** A path that the first turn declared stays declared, also if the revision does not repeat it. */
export function saveReport(record: RunRecord, report: ExecutorReport): void {
  const declared = [...(readReport(record)?.extraPaths ?? []), ...report.extraPaths];
  const extraPaths = [...new Map(declared.map(({ path, why }) => [posix.normalize(path), why]))].map(([path, why]) => ({
    path,
    why,
  }));
  writeJson(record.path('executor-report.json'), { ...report, extraPaths });
}

/** Why the files do not prove that the latest round approved this tree. Null if they do. */
export async function whyUnapproved(record: RunRecord, tree: string): Promise<string | null> {
  const round = lastRound(record);
  const checks = round && readEvidence(record, round, 'checks');
  if (!round || checks?.tree !== tree) return `The last checks were not run on tree ${tree}.`;
  if (!checks.passed) return `Tree ${tree} did not pass its gates and scope check.`;

  for (const reviewer of REVIEWERS) {
    const review = readEvidence(record, round, reviewer);
    if (review?.tree !== tree) return `The ${reviewer} has not reviewed tree ${tree}.`;
    const reply = await replyBehind(record, review);
    if (!reply || !approves(reviewAsItCounts(checks, reviewer, reply).reply))
      return `The ${reviewer}'s own events hold no approval of tree ${tree}.`;
  }
  return null;
}

/** What the reviewer itself said, from its own events. */
export function replyBehind(record: RunRecord, { run, job }: Review): Promise<AdvisorReply | null> {
  return recordedReply((run ? new RunRecord(record.home, run) : record).job(job), advisorReply);
}

export function reviewAsItCounts(
  checks: Checks,
  reviewer: Reviewer,
  given: ReviewReply,
): { reply: ReviewReply; rulings: Ruling[] } {
  return reviewer === 'advisor'
    ? applyRulings(checks, advisorReply.parse(given))
    : { reply: reviewReply.parse(given), rulings: [] };
}
