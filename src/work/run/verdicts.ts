// What a round's reviews come to, read from the reviewers' own events.

import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../../base/ids.js';
import { recordedReply } from '../../engine/agent.js';
import type { AdvisorReply, CriticReply, Objection } from '../../model/replies.js';
import { advisorReply, approves, criticReply } from '../../model/replies.js';
import { blocks } from '../../model/status/findings.js';
import type { Reviewer, Waiver } from '../../model/status/run.js';
import { REVIEWERS } from '../../model/status/run.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checks, Review } from './evidence.js';
import { lastRound, readEvidence } from './evidence.js';
import { applyRulings, major } from './rulings.js';
import type { PlanSpec } from './spec.js';
import { waiversOf } from './spec.js';

/** OVERRULED means that the owner has waived every objection. */
export type ReviewVerdict = 'APPROVE' | 'OVERRULED' | 'NEEDS_REVISION';

/** Why the files do not prove that the latest round lets this tree be committed. Null if they do. */
export async function whyUnapproved(record: RunRecord, tree: string): Promise<string | null> {
  const round = lastRound(record);
  const checks = round && readEvidence(record, round, 'checks');
  if (!round || checks?.tree !== tree) return `The last checks were not run on tree ${tree}.`;
  if (!checks.passed) return `Tree ${tree} did not pass its gates and scope check.`;

  const waivers = waiversOf(record.spec<PlanSpec>());
  for (const reviewer of REVIEWERS) {
    const review = readEvidence(record, round, reviewer);
    if (review?.tree !== tree) return `The ${reviewer} has not reviewed tree ${tree}.`;
    const given = await replyBehind(record, review);
    const verdict = given && verdictOfReview({ ...review, ...reviewAsItCounts(checks, reviewer, given) }, waivers);
    if (!verdict || verdict === 'NEEDS_REVISION' || verdict !== verdictOfReview(review, waivers))
      return `The ${reviewer}'s own events hold no approval of tree ${tree}.`;
  }
  return null;
}

export function verdictOfReview(review: Review, waivers: Waiver[]): ReviewVerdict {
  if (approves(review.reply)) return 'APPROVE';
  const objections = review.reply.findings.filter(blocks);
  const isOverruled = objections.length > 0 && objections.every((finding) => isWaived(review, finding, waivers));
  return isOverruled ? 'OVERRULED' : 'NEEDS_REVISION';
}

export function isWaived({ tree, job }: Review, finding: Objection, waivers: Waiver[]): boolean {
  return waivers.some((waiver) => isDeepStrictEqual(waiver.finding, { tree, job, key: keyOfFinding(finding) }));
}

export function keyOfFinding({ file, line, problem, script }: Objection): string {
  return sha256(JSON.stringify([file, line, problem, script ?? null])).slice(0, 16);
}

/** What the reviewer itself said, from its own events. */
export function replyBehind(record: RunRecord, { run, job }: Review): Promise<AdvisorReply | null> {
  return recordedReply((run ? new RunRecord(record.home, run) : record).job(job), advisorReply);
}

export function reviewAsItCounts(
  checks: Checks,
  reviewer: Reviewer,
  given: CriticReply,
): Pick<Review, 'reply' | 'rulings'> {
  const { reply, rulings } =
    reviewer === 'advisor'
      ? applyRulings(checks, advisorReply.parse(given))
      : { reply: criticReply.parse(given), rulings: [] };
  if (approves(reply) || reply.findings.some(blocks)) return { reply, rulings };
  // So that the executor has something to answer, and the owner something to waive.
  const bare = major(
    null,
    'It asks for a revision, and names no serious fault.',
    'Fix its other findings, if it has any.',
  );
  return { reply: { ...reply, findings: [...reply.findings, bare] }, rulings };
}
