// What the checks and the reviewers made of a round, in the run's own files. The workflow decides from summaries
// that have passed through Temporal; a commit is made, and later verified, from these files alone.

import { readJson, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import { recordedReply } from '../../engine/agent.js';
import { approves, type ReviewReply, reviewReply } from '../../model/replies.js';
import type { Diffstat, Finding, GateResult, Reviewer, RoundName } from '../../model/status/run.js';
import type { RunRecord } from '../../system/store/records.js';

export interface Checks {
  tree: string;
  /** Whether code found no fault. */
  passed: boolean;
  gates: GateResult[];
  outOfScope: string[];
  /** Changed paths that the scope neither lists nor rules out. The advisor pass judges them. */
  undecided: string[];
  findings: Finding[];
  diffstat: Diffstat;
}

export interface Review {
  tree: string;
  job: string;
  reply: ReviewReply;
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
  return readJson(roundPath(record, round, `${safeName(kind)}.json`));
}

/** Why the files do not prove that the latest round approved this tree. Null if they do. */
export async function whyUnapproved(record: RunRecord, tree: string): Promise<string | null> {
  const round = (['repair', '2', '1'] as const).find((name) => readEvidence(record, name, 'checks'));
  const checks = round && readEvidence(record, round, 'checks');
  if (!round || checks?.tree !== tree) return `The last checks were not run on tree ${tree}.`;
  if (!checks.passed) return `Tree ${tree} did not pass its gates and scope check.`;

  for (const reviewer of ['advisor', 'critic'] as const) {
    const review = readEvidence(record, round, reviewer);
    if (review?.tree !== tree) return `The ${reviewer} has not reviewed tree ${tree}.`;
    const reply = await recordedReply(record.job(review.job), reviewReply);
    if (!reply || !approves(reply)) return `The ${reviewer}'s own events hold no approval of tree ${tree}.`;
  }
  return null;
}
