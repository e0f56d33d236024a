import { readSlice } from '../../base/files.js';
import { askReadOnlyAgent, digest } from '../../engine/agent.js';
import { bullets, guidance, quote, quoteDiff, renderPrompt } from '../../engine/prompts.js';
import { approves, reviewReply } from '../../model/replies.js';
import type { Finding, Reviewer, RoundName } from '../../model/status/run.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import { changesBetween } from '../../system/git/diff.js';
import type { PlanContext } from './draft.js';
import { describeDrift } from './drift.js';
import { type Checks, readEvidence, roundPath, saveEvidence } from './evidence.js';
import { describeObjections, safeFindings } from './objections.js';

const MAX_LISTED_FILES = 500;

export interface Verdict {
  approved: boolean;
  findings: Finding[];
}

/** One read-only reviewer, on the exact tree that the round's checks ran on. */
export async function review(
  context: PlanContext,
  turn: Turn,
  round: RoundName,
  reviewer: Reviewer,
): Promise<AgentResult<Verdict>> {
  const checks = readEvidence(context.record, round, 'checks');
  if (!checks) throw new Error(`Round ${round} has not been checked.`);
  // The round and the role are part of the key, so that no job's approval can be filed under another.
  const result = await askReadOnlyAgent(
    context,
    { ...turn, key: `round-${round}-${reviewer}-${turn.key}` },
    {
      role: reviewer === 'advisor' ? 'advisor pass' : 'critic',
      checkout: { tree: checks.tree, include: true },
      schema: reviewReply,
      prompt: () => reviewPrompt(context, round, reviewer, checks),
    },
  );
  return digest(result, (reply, job) => {
    saveEvidence(context.record, round, reviewer, { tree: checks.tree, job, reply });
    const findings = safeFindings(context, reviewer, reply);
    return {
      approved: approves(reply),
      findings: findings.map((found) => ({ ...found, survived: round !== '1' && found.survived })),
    };
  });
}

/** A hostile reading of the plan itself, against the base commit, before any executor token is spent. */
export async function scrutinize(context: PlanContext, turn: Turn): Promise<AgentResult<Verdict>> {
  const { plan, text, origin, base } = context.spec;
  const result = await askReadOnlyAgent(context, turn, {
    role: 'plan critic',
    checkout: { include: true },
    schema: reviewReply,
    prompt: async () =>
      renderPrompt('scrutiny', {
        plan: quote('plan', text),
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
  const changes = await changesBetween(repository, spec.base, checks.tree);
  const files = changes.map(
    ({ path, insertions, deletions }) =>
      `${JSON.stringify(path)} ${insertions === null ? '(binary: open it yourself)' : `+${insertions} -${deletions}`}`,
  );
  const gates = checks.gates.map(
    ({ command, passed, detail }) => `\`${command}\`: ${passed ? 'passed' : `FAILED, ${detail}`}`,
  );
  const request = readSlice(roundPath(record, '1', 'request.md'), 0, 65_536).toString();
  return renderPrompt(reviewer === 'advisor' ? 'advisor-pass' : 'critic', {
    plan: quote('plan', spec.text),
    guidance: await guidance(context),
    files: quote(
      'files',
      bullets(files.length > MAX_LISTED_FILES ? [...files.slice(0, MAX_LISTED_FILES), 'and more'] : files),
    ),
    diff: quoteDiff(roundPath(record, round, 'candidate.diff')),
    gates: quote('gates', bullets(gates)),
    deferred: bullets(spec.plan.deferred.map(({ text }) => text)),
    undecided: quote('paths', bullets(checks.undecided.slice(0, MAX_LISTED_FILES).map((path) => JSON.stringify(path)))),
    earlier: round === '1' ? 'None: this is the first round.' : quote('objections', describeObjections(record, '1')),
    request: request ? quote('request', request) : 'None.',
  });
}
