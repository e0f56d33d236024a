import { writeAtomically, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { type AgentResult, digest, runAgent, type Turn } from '../../engine/agent.js';
import { sideCheckout } from '../../engine/context.js';
import { bullets, guidance, quote, renderPrompt } from '../../engine/prompts.js';
import { writableSandbox } from '../../engine/sandbox.js';
import { captureCandidate, type PlanContext, setUp, worktreeOf } from '../../engine/worktree.js';
import { type ExecutorReport, executorReport } from '../../model/replies.js';
import { describeExpectation } from '../../plan/gates/judge.js';
import { capture } from '../../system/git/candidate.js';
import { resetTo, saveNotes, type Worktree } from '../../system/git/worktree.js';
import { describeDrift } from './drift.js';
import { roundPath } from './evidence.js';
import { describeObjections } from './objections.js';
import { runSymphony } from './symphony.js';
import { symphonyBranchFor } from './symphony-contract.js';

export interface ExecutorSummary {
  /** Which STOP condition it met, if it stopped. */
  stoppedBecause: string | null;
}

/** What a revision answers: round 1's objections and, if a person sent the run back, their words. */
export interface Revision {
  request: string | null;
}

/** One executor turn: the plan itself, or its revision. */
export async function execute(
  context: PlanContext,
  turn: Turn,
  revision: Revision | null,
): Promise<AgentResult<ExecutorSummary>> {
  const worktree = await worktreeOf(context);
  if (!worktree.notes.setUp) await setUpAgain(context, worktree, turn);
  const branch = symphonyBranchFor(context, turn);
  const [result] = await Promise.all([
    branch ? runSymphony(context, branch, worktree) : runExecutor(context, turn, revision, worktree),
    // The gates' checkout is made while the executor thinks. If that fails, the gates try again and report it.
    sideCheckout(context, 'clean', { include: true }).catch(() => {}),
  ]);
  // The run may now wait for days, so the unfinished work is pinned.
  if ('failure' in result) await captureCandidate(context);
  return digest(result, (report) => {
    writeJson(context.record.path('executor-report.json'), report);
    const stopped = report.status === 'STOPPED';
    return {
      stoppedBecause: stopped ? safeText(context, report.stoppedBecause || 'The executor gave no reason.') : null,
    };
  });
}

function runExecutor(
  context: PlanContext,
  turn: Turn,
  revision: Revision | null,
  worktree: Worktree,
): Promise<AgentResult<ExecutorReport>> {
  return runAgent(context, turn, {
    role: 'executor',
    model: context.spec.executor,
    sandbox: writableSandbox(context, worktree.root, 'executor', context.spec.grants),
    schema: executorReport,
    prompt: () => (revision ? revisionPrompt(context, revision) : executorPrompt(context)),
    ...(revision && { briefing: () => executorPrompt(context) }),
  });
}

/** For a worktree that was deleted and rebuilt. A failure is the executor's to meet: its own work may be the cause. */
async function setUpAgain(context: PlanContext, checkout: Worktree, { key }: Turn): Promise<void> {
  const { tree } = await capture(checkout);
  await resetTo(checkout, tree);
  const sandbox = writableSandbox(context, checkout.root, 'executor');
  await setUp(context, { key: `${key}-setup`, commands: context.spec.setup, checkout, sandbox, tree });
  saveNotes(checkout, { setUp: true });
}

async function executorPrompt(context: PlanContext): Promise<string> {
  const { plan, text, origin, base, gates, setup, settings, grants } = context.spec;
  const network = Array.isArray(settings.network)
    ? `reaches only ${settings.network.join(', ') || 'nothing'}`
    : settings.network
      ? 'is on'
      : 'is off';
  return renderPrompt('executor', {
    plan: quote('plan', text),
    guidance: await guidance(context),
    drift: bullets(await describeDrift(context.repository, plan, origin, base), 'None is known.'),
    gates: bullets(gates.map(({ command, expect }) => `\`${command}\` ${describeExpectation(expect)}`)),
    setup: bullets(setup.map((command) => `\`${command}\``)),
    network,
    readOnly: ['.git', ...(['.agents', '.codex'] as const).filter((root) => !grants.includes(root))].join(', '),
  });
}

function revisionPrompt(context: PlanContext, { request }: Revision): string {
  // Round 2's reviewers must know that the owner asked for more than the plan says.
  if (request) writeAtomically(roundPath(context.record, '1', 'request.md'), request);
  return renderPrompt('revision', {
    objections: quote('objections', describeObjections(context.record, '1')),
    request: request ? quote('request', request) : 'None.',
  });
}
