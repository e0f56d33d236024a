// No second draw: the same tree, under the same plan and requests, keeps the answers that it has.

import { isDeepStrictEqual } from 'node:util';
import { readIfPresent } from '../../base/files.js';
import type { AdvisorReply } from '../../model/replies.js';
import { REVIEWERS, type Reviewer, ROUND_NAMES, type RoundName } from '../../model/status/run.js';
import type { RunRecord } from '../../system/store/records.js';
import { type Checks, type Review, readEvidence, roundPath } from '../run/evidence.js';
import type { RoundFinding } from '../run/objections.js';
import { findingsOf } from '../run/objections.js';
import type { PlanSpec } from '../run/spec.js';
import { waiversOf } from '../run/spec.js';
import { replyBehind, reviewAsItCounts, verdictOfReview } from '../run/verdicts.js';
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

/** This reviewer's answer to the same question in this run or one that it follows, if it holds for these checks too. */
export async function standingAnswer(
  record: RunRecord,
  question: Question,
  reviewer: Reviewer,
  checks: Checks,
): Promise<{ run: string; job: string; reply: AdvisorReply } | null> {
  const last = answersTo(record, question).find((answer) => answer.reviewer === reviewer);
  const then = last && readEvidence(last.record, last.round, 'checks');
  const reply = last && (await replyBehind(last.record, last.review));
  if (!last || !then || !reply) return null;
  // The advisor pass rules by number.
  if (reviewer === 'advisor' && then.toJudge && !isDeepStrictEqual(then.toJudge, checks.toJudge)) return null;

  if (reviewer === 'advisor' && !isDeepStrictEqual(then.message, checks.message)) return null;

  const { run = last.record.id, job } = last.review;
  const now = { ...last.review, ...reviewAsItCounts(checks, reviewer, reply) };
  const objects = verdictOfReview(now, waiversOf(question.spec)) === 'NEEDS_REVISION';
  const declared = ({ unlisted }: Checks): string[] => unlisted.map(({ path }) => path);
  const hasOtherPaths = reviewer === 'advisor' && !isDeepStrictEqual(declared(then), declared(checks));
  return objects && (hasOtherPaths || isOutdated(last, question)) ? null : { run, job, reply };
}

/** The objections to the same question that the owner has not waived. */
export function standingObjections(earlier: RunRecord, question: Question): RoundFinding[] | null {
  const answers = answersTo(earlier, question).filter((answer) => !isOutdated(answer, question));
  const waivers = waiversOf(question.spec);
  const rejections = REVIEWERS.flatMap(
    (reviewer) => answers.find((answer) => answer.reviewer === reviewer) ?? [],
  ).filter(({ review }) => verdictOfReview(review, waivers) === 'NEEDS_REVISION');
  if (!rejections.length) return null;
  return rejections.flatMap(({ record, round, reviewer }) =>
    findingsOf(record, round)
      .filter((finding) => finding.source === reviewer && finding.severity !== 'MINOR')
      .filter(({ origin }) => !waivers.some(({ finding }) => isDeepStrictEqual(finding, origin))),
  );
}

/** Whether the reviewers would be told something new, which their objections may have been about. */
function isOutdated({ record, round, spec }: Answered, question: Question): boolean {
  const waived = (one: PlanSpec): string[] =>
    waiversOf(one)
      .filter(({ kind }) => kind !== 'finding')
      .map(({ what }) => what)
      .sort();
  const trustsSetup = ({ trustedTrees }: PlanSpec): boolean => !!trustedTrees?.includes(question.tree);
  // They were shown an install that failed for want of that trust, and no gate.
  const lackedTrust =
    trustsSetup(question.spec) &&
    !trustsSetup(spec) &&
    !readEvidence(record, round, 'checks')?.gates.some(({ passed }) => passed);
  return lackedTrust || !isDeepStrictEqual(waived(spec), waived(question.spec));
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
