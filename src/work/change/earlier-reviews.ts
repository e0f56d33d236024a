// A review is paid for once. An approval is reused, and a rejected tree is not shown to the reviewers again.

import { isDeepStrictEqual } from 'node:util';
import { readIfPresent } from '../../base/files.js';
import { type AdvisorReply, approves } from '../../model/replies.js';
import { REVIEWERS, type Reviewer, ROUND_NAMES, type RoundName } from '../../model/status/run.js';
import type { RunRecord } from '../../system/store/records.js';
import { type Checks, type Review, readEvidence, replyBehind, reviewAsItCounts, roundPath } from '../run/evidence.js';
import type { PlanSpec } from '../run/spec.js';
import { Change } from './change.js';

/** What the reviewers are asked about. */
export interface Question {
  tree: string;
  spec: PlanSpec;
  requests: string[];
}

interface Answered {
  record: RunRecord;
  spec: PlanSpec;
  round: RoundName;
  reviewer: Reviewer;
  review: Review;
}

/** This reviewer's approval of the same question in the run or one that it follows, if it holds for these checks too. */
export async function earlierApproval(
  earlier: RunRecord,
  question: Question,
  reviewer: Reviewer,
  checks: Checks,
): Promise<{ run: string; job: string; reply: AdvisorReply } | null> {
  const last = answersTo(earlier, question).find((answer) => answer.reviewer === reviewer);
  if (!last) return null;
  // The advisor pass rules by number.
  const toJudge = readEvidence(last.record, last.round, 'checks')?.toJudge;
  if (reviewer === 'advisor' && toJudge && !isDeepStrictEqual(toJudge, checks.toJudge)) return null;
  const { run = last.record.id, job } = last.review;
  const reply = await replyBehind(last.record, last.review);
  return reply && approves(reviewAsItCounts(checks, reviewer, reply).reply) ? { run, job, reply } : null;
}

/** The last word on the same question under the same waivers, if it was a rejection. */
export function earlierRejection(earlier: RunRecord, question: Question): Answered | undefined {
  const waived = ({ existing }: PlanSpec): string[] => (existing?.waivers ?? []).map(({ what }) => what).sort();
  const trustsSetup = ({ trustedTrees }: PlanSpec): boolean => !!trustedTrees?.includes(question.tree);
  // Those reviewers were shown an install that failed for want of that trust, and no gate.
  const isOutdated = ({ record, round, spec }: Answered): boolean =>
    trustsSetup(question.spec) &&
    !trustsSetup(spec) &&
    !readEvidence(record, round, 'checks')?.gates.some(({ passed }) => passed);
  const answers = answersTo(earlier, question).filter(
    (answer) => isDeepStrictEqual(waived(answer.spec), waived(question.spec)) && !isOutdated(answer),
  );
  return REVIEWERS.flatMap((reviewer) => answers.find((answer) => answer.reviewer === reviewer) ?? []).find(
    ({ review }) => !approves(review.reply),
  );
}

/** What the owner had asked for beyond the plan, by that round. A held run may be sent back after its first. */
export function requestsOf(record: RunRecord, spec: PlanSpec, round: RoundName): string[] {
  const sentBack = round === '1' ? null : readIfPresent(roundPath(record, '1', 'request.md'));
  return [...(spec.existing?.requests ?? []), ...(sentBack ? [sentBack.toString()] : [])];
}

/** Newest first. */
function answersTo(earlier: RunRecord, { tree, spec: { base, hash }, requests }: Question): Answered[] {
  return Change.of(earlier.home, earlier).records.flatMap((record) => {
    const spec = record.spec<PlanSpec>();
    if (spec.base !== base || spec.hash !== hash) return [];
    const rounds = ROUND_NAMES.filter((round) => isDeepStrictEqual(requestsOf(record, spec, round), requests));
    return rounds.toReversed().flatMap((round) =>
      REVIEWERS.flatMap((reviewer) => {
        const review = readEvidence(record, round, reviewer);
        return review?.tree === tree ? [{ record, spec, round, reviewer, review }] : [];
      }),
    );
  });
}
