import { dirname } from 'node:path';
import { entryAt } from '../../base/files.js';
import { askReadOnlyAgent, digest } from '../../engine/agent.js';
import { guidance } from '../../engine/guidance.js';
import { bullets, quotePlan, renderPrompt } from '../../engine/prompts.js';
import type { CriticReply } from '../../model/replies.js';
import { advisorReply, approves, criticReply, reviewReply } from '../../model/replies.js';
import { blocks } from '../../model/status/findings.js';
import type { Finding, Reviewer, RoundName, Ruling } from '../../model/status/run.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import { requestsOf, standingAnswer } from '../../work/change/earlier-reviews.js';
import { describeDrift } from '../../work/run/drift.js';
import { type Review, readEvidence, roundPath, saveEvidence } from '../../work/run/evidence.js';
import { safeFindings } from '../../work/run/objections.js';
import { safeRulings } from '../../work/run/rulings.js';
import type { PlanContext } from '../../work/run/spec.js';
import { waiversOf } from '../../work/run/spec.js';
import { reviewAsItCounts, verdictOfReview } from '../../work/run/verdicts.js';
import { reviewPrompt } from './review-prompt.js';

export interface Verdict {
  approved: boolean;
  findings: Finding[];
  /** From the advisor pass of a round. */
  rulings?: Ruling[];
  extraPaths?: string[];
  /** The run that paid for it, if that was in an earlier round. */
  reusedFrom?: string;
}

/** One read-only reviewer, on the exact tree that the round's checks ran on. */
export async function review(
  context: PlanContext,
  turn: Turn,
  round: RoundName,
  reviewer: Reviewer,
): Promise<AgentResult<Verdict>> {
  const { record, spec } = context;
  const checks = readEvidence(record, round, 'checks');
  if (!checks) throw new Error(`Round ${round} has not been checked.`);
  const file = (given: CriticReply, source: Pick<Review, 'job' | 'run'>): Verdict => {
    const filed = { tree: checks.tree, ...source, ...reviewAsItCounts(checks, reviewer, given) };
    saveEvidence(record, round, reviewer, filed);
    return {
      approved: verdictOfReview(filed, waiversOf(spec)) !== 'NEEDS_REVISION',
      findings: safeFindings(context, reviewer, filed.reply),
      ...safeRulings(context, filed.rulings),
      reusedFrom: source.run,
    };
  };

  // After a crash, its own answer is on file already, and is read from its job again.
  const hasBegun = entryAt(record.job(keyOf(round, reviewer, turn)));
  const question = { tree: checks.tree, spec, requests: requestsOf(record, spec, round) };
  const standing = !hasBegun && (await standingAnswer(record, question, reviewer, checks));
  if (standing) {
    const { reply, run, job } = standing;
    const findings = reply.findings.map((finding) => ({
      ...finding,
      survived: finding.survived || (run === record.id && blocks(finding)),
    }));
    return { usage: record.usage(), reply: file({ ...reply, findings }, { run, job }), thread: null, job };
  }

  const result = await askReadOnlyAgent(
    context,
    { ...turn, key: keyOf(round, reviewer, turn) },
    {
      role: reviewer === 'advisor' ? 'advisor pass' : 'critic',
      checkout: { tree: checks.tree, include: true },
      readable: [dirname(roundPath(context.record, round, 'candidate.diff'))],
      schema: reviewer === 'advisor' ? advisorReply : criticReply,
      prompt: () => reviewPrompt(context, round, reviewer, checks),
    },
  );
  return digest(result, (given, job) => file(given, { job }));
}

/** A hostile reading of the plan itself, against the base commit, before any executor token is spent. */
export async function scrutinize(context: PlanContext, turn: Turn): Promise<AgentResult<Verdict>> {
  const { plan, origin, base } = context.spec;
  const result = await askReadOnlyAgent(context, turn, {
    role: 'plan critic',
    checkout: { include: true },
    schema: reviewReply,
    prompt: async () =>
      renderPrompt('scrutiny', {
        plan: quotePlan(context.spec),
        guidance: await guidance(context),
        drift: bullets(await describeDrift(context.repository, plan, origin, base), 'None is known.'),
      }),
  });
  return digest(result, (reply) => ({
    approved: approves(reply),
    findings: safeFindings(context, 'scrutiny', reply),
  }));
}

/** The round and the role are part of it, so that no job's approval can be filed under another. */
function keyOf(round: RoundName, reviewer: Reviewer, turn: Turn): string {
  return `round-${round}-${reviewer}-${turn.key}`;
}
