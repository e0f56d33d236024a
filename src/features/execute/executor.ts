import { writeAtomically } from '../../base/files.js';
import { runWritingAgent } from '../../engine/agent.js';
import { guidance } from '../../engine/guidance.js';
import { ownCommitOf } from '../../engine/own-commit.js';
import { bullets, quote, quoteList, quotePlan, renderPrompt } from '../../engine/prompts.js';
import { describeNetwork } from '../../engine/sandbox/network.js';
import { traitsOf } from '../../model/commands.js';
import { GRANTS } from '../../model/options.js';
import { type ExecutorReport, executorReport } from '../../model/replies.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import { commandLineOf } from '../../plan/gates/gate.js';
import { describeExpectation } from '../../plan/gates/judge.js';
import { recentSubjects } from '../../system/git/history.js';
import type { Worktree } from '../../system/git/worktree.js';
import { describeDrift } from '../../work/run/drift.js';
import { roundPath } from '../../work/run/evidence.js';
import { describeObjections, describeWaivers } from '../../work/run/objections.js';
import type { PlanContext, PlanSpec } from '../../work/run/spec.js';
import { describeOnBase } from '../../work/run/trial.js';

/** What a revision answers: round 1's objections and, if a person sent the run back, their words. */
export interface Revision {
  request: string | null;
}

/** Whatever carries out a plan in the run's worktree. All that follows is the same for each. */
export type Executor = (
  context: PlanContext,
  task: { turn: Turn; revision: Revision | null; worktree: Worktree },
) => Promise<AgentResult<ExecutorReport>>;

export const agentExecutor: Executor = (context, { turn, revision, worktree }) => {
  const isAmendment = traitsOf(context.spec).takesRequest;
  return runWritingAgent(context, turn, {
    role: 'executor',
    model: context.spec.executor,
    checkout: worktree.root,
    grants: context.spec.grants,
    schema: executorReport,
    prompt: () =>
      revision ? revisionPrompt(context, revision) : (isAmendment ? amendmentPrompt : executorPrompt)(context),
    ...((revision || isAmendment) && { briefing: () => executorPrompt(context) }),
  });
};

async function executorPrompt(context: PlanContext): Promise<string> {
  const { plan, origin, base, setup, settings, grants } = context.spec;
  return renderPrompt('executor', {
    plan: quotePlan(context.spec),
    guidance: await guidance(context),
    subjects: quote('commits', await recentSubjects(context.repository, await ownCommitOf(context), 10)),
    drift: bullets(await describeDrift(context.repository, plan, origin, base), ''),
    gates: describeGates(context.spec),
    scope: renderPrompt(`parts/scope-${settings.scope}`, {}),
    setup: bullets(
      setup.map((command) => `\`${command}\``),
      '',
    ),
    services: bullets(
      Object.entries(settings.services ?? {}).map(([name, { env = {} }]) => `${name}: ${Object.keys(env).join(', ')}`),
      '',
    ),
    network: describeNetwork(context),
    readOnly: ['.git', ...GRANTS.filter((root) => !grants.includes(root))].join(', '),
  });
}

function amendmentPrompt({ spec }: PlanContext): string {
  return renderPrompt('amendment/index', {
    task: amendmentTask(spec),
    gates: describeGates(spec),
    waivers: describeWaivers(spec),
    plan: spec.existing?.thread?.hasOldPlan ? `It has been edited.\n\n${quotePlan(spec)}` : 'It is unchanged.',
  });
}

function amendmentTask({ existing, policy }: PlanSpec): string {
  const { requests = [], question, objections, conflicts, feedback } = existing ?? {};
  const request = quote('request', requests.at(-1) ?? '');
  if (question !== undefined) {
    const rounds = policy.isLastRound ? 'This is still your only revision' : 'You get at most one revision';
    return renderPrompt('amendment/answer', {
      request,
      rounds,
      objections: objections ? quote('objections', objections) : '',
    });
  }
  if (conflicts)
    return renderPrompt('amendment/conflicts', {
      files: quoteList(
        'files',
        conflicts.map((path) => JSON.stringify(path)),
      ),
    });
  if (feedback) return renderPrompt('amendment/feedback', { feedback: quote('feedback', feedback) });
  return renderPrompt('amendment/request', { request });
}

function describeGates({ gates, trial }: PlanSpec): string {
  return bullets(
    gates.map(
      (gate, at) =>
        `\`${commandLineOf(gate)}\` ${describeExpectation(gate.expect)}.${describeOnBase(trial?.onBase[at])}`,
    ),
    '',
  );
}

function revisionPrompt(context: PlanContext, { request }: Revision): string {
  // Round 2's reviewers must know that the owner asked for more than the plan says.
  if (request) writeAtomically(roundPath(context.record, '1', 'request.md'), request);
  const objections = describeObjections(context.record, '1');
  return renderPrompt('revision', {
    objections: objections && quote('objections', objections),
    request: request ? quote('request', request) : '',
  });
}
