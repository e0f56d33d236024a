import { dirname } from 'node:path';
import { excerpt } from '../../base/text/excerpt.js';
import { oneLine } from '../../base/text/plain.js';
import { askReadOnlyAgent, digest } from '../../engine/agent.js';
import { bullets, guidance, quote, quoteDiff, quotePlan, renderPrompt } from '../../engine/prompts.js';
import { advisorReply, approves, type ReviewReply, reviewReply } from '../../model/replies.js';
import { describeProof } from '../../model/status/assurance.js';
import type { Finding, Reviewer, RoundName, Ruling } from '../../model/status/run.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import { changesBetween } from '../../system/git/diff.js';
import { RunRecord } from '../../system/store/records.js';
import { earlierApproval, requestsOf } from '../../work/change/earlier-reviews.js';
import { describeDrift } from '../../work/run/drift.js';
import {
  type Checks,
  type Review,
  readEvidence,
  reviewAsItCounts,
  roundPath,
  saveEvidence,
} from '../../work/run/evidence.js';
import { describeObjections, describeWaivers, safeFindings } from '../../work/run/objections.js';
import { safeRulings } from '../../work/run/rulings.js';
import type { PlanContext } from '../../work/run/spec.js';
import { describeOnBase } from '../../work/run/trial.js';

const MAX_LISTED_FILES = 500;
const MAX_GATE_OUTPUT = 24_000;

export interface Verdict {
  approved: boolean;
  findings: Finding[];
  /** From the advisor pass of a round. */
  rulings?: Ruling[];
  extraPaths?: string[];
  /** The earlier run that paid for it. */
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
  const file = (given: ReviewReply, source: Pick<Review, 'job' | 'run'>): Verdict => {
    const { reply, rulings } = reviewAsItCounts(checks, reviewer, given);
    saveEvidence(record, round, reviewer, { tree: checks.tree, ...source, reply, rulings });
    const canSurvive = round !== '1' || !!spec.existing?.objections;
    return {
      approved: approves(reply),
      findings: safeFindings(context, reviewer, reply).map((one) => ({ ...one, survived: canSurvive && one.survived })),
      ...safeRulings(context, rulings),
      reusedFrom: source.run,
    };
  };

  const follows = spec.existing?.follows;
  const question = { tree: checks.tree, spec, requests: requestsOf(record, spec, round) };
  const reused = follows && (await earlierApproval(new RunRecord(record.home, follows), question, reviewer, checks));
  if (reused) {
    const { reply, run, job } = reused;
    return { usage: record.usage(), reply: file(reply, { run, job }), thread: null, job };
  }

  // The round and the role are part of the key, so that no job's approval can be filed under another.
  const result = await askReadOnlyAgent(
    context,
    { ...turn, key: `round-${round}-${reviewer}-${turn.key}` },
    {
      role: reviewer === 'advisor' ? 'advisor pass' : 'critic',
      checkout: { tree: checks.tree, include: true },
      readable: [dirname(roundPath(context.record, round, 'candidate.diff'))],
      schema: reviewer === 'advisor' ? advisorReply : reviewReply,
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

async function reviewPrompt(
  context: PlanContext,
  round: RoundName,
  reviewer: Reviewer,
  checks: Checks,
): Promise<string> {
  const { record, repository, spec } = context;
  const changes = checks.changes ?? (await changesBetween(repository, spec.base, checks.tree));
  const files = changes.map(
    ({ path, insertions, deletions }) =>
      `${JSON.stringify(path)} ${insertions === null ? '(binary: open it yourself)' : `+${insertions} -${deletions}`}`,
  );
  const share = Math.min(3000, Math.ceil(MAX_GATE_OUTPUT / checks.gates.length));
  const gates = checks.gates.map(({ command, passed, flaky, detail, output }, at) => {
    const result = flaky
      ? 'FLAKY: it failed as shown below, and passed when run again'
      : passed
        ? 'passed'
        : `FAILED, ${detail}`;
    return `\`${command}\`: ${result}.${describeOnBase(spec.trial?.onBase[at])}\n${excerpt(output, share)}`.trim();
  });
  const { proof, oldTestsFailure: old, toJudge, unlisted } = checks;
  const proved = proof
    ? [
        ...describeProof(proof, checks.gates),
        ...(old ? [`With those tests, \`${old.command}\` gives:\n${old.output}`] : []),
      ]
    : [];
  const numbered = (toJudge ?? []).map(
    ({ about, text }, at) =>
      `${at + 1}. ${about === 'skipped' ? 'The executor says that it skipped: ' : ''}${oneLine(text, 2000)}`,
  );
  const earlier = round === '1' ? spec.existing?.objections : describeObjections(record, '1');
  const requests = requestsOf(record, spec, round).map((request) => quote('request', request));
  const feedback = spec.existing?.feedback;
  return renderPrompt(reviewer === 'advisor' ? 'advisor-pass' : 'critic', {
    plan: quotePlan(spec),
    guidance: await guidance(context),
    files: quote(
      'files',
      bullets(files.length > MAX_LISTED_FILES ? [...files.slice(0, MAX_LISTED_FILES), 'and more'] : files),
    ),
    diff: quoteDiff(roundPath(record, round, 'candidate.diff')),
    gates: quote('gates', bullets(gates)),
    proof: quote('proof', bullets(proved, 'It was not tried.')),
    criteria: quote('criteria', numbered.join('\n') || 'None.'),
    unlisted: quote('paths', bullets(unlisted.map(({ path, why }) => `${JSON.stringify(path)}: ${oneLine(why, 500)}`))),
    undecided: quote('paths', bullets(checks.undecided.slice(0, MAX_LISTED_FILES).map((path) => JSON.stringify(path)))),
    earlier: earlier ? quote('objections', earlier) : 'None: this is the first round.',
    request:
      [
        ...requests,
        ...(feedback ? [renderPrompt('parts/feedback', { feedback: quote('feedback', feedback) })] : []),
      ].join('\n\n') || 'None.',
    waivers: describeWaivers(spec),
  });
}
