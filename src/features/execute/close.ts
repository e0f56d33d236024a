import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import { release } from '../../engine/release.js';
import { hasReached, type Status, type Stop } from '../../model/status/common.js';
import { nextCommand } from '../../model/status/next-steps.js';
import { type Diffstat, isRun } from '../../model/status/run.js';
import type { Usage } from '../../model/usage.js';
import { agentFor } from '../../system/agents/index.js';
import { capture, pin, pinAside, putBackLeftOut } from '../../system/git/candidate.js';
import { changesBetween, diffstatOf } from '../../system/git/diff.js';
import { openWorktree } from '../../system/git/worktree.js';
import { markIndex } from '../../work/change/index-status.js';
import { lastRound } from '../../work/run/evidence.js';
import type { PlanContext } from '../../work/run/spec.js';
import { handBack } from './hand-back.js';

const GIT_DEADLINE_MS = 3000;

export interface Closed {
  usage: Usage;
  warnings: string[];
  /** Of what an executor left, if no round has measured it. */
  diffstat?: Diffstat;
}

/** What the end of any workflow does on disk. A plan's run also marks its row in the index. */
export async function closeRun(context: StepContext, ending: Stop): Promise<Closed> {
  const status = context.record.status();
  const plan = status && isRun(status) ? (context as PlanContext) : null;
  const warnings = await release(context, { keepsCache: plan?.spec.plan.environment.cacheScope === 'worktree' });
  if (!plan) return { usage: context.record.usage(), warnings };
  agentFor(plan.spec.executor).tidy(plan.record.worktree(plan.repository.root));
  // The run may have been cancelled because git hangs in this very worktree, or the repository may be away.
  const hurried = (): PlanContext => ({
    ...plan,
    repository: { ...plan.repository, signal: AbortSignal.timeout(GIT_DEADLINE_MS) },
  });
  await handBack(hurried()).catch(() => {});
  const isUnmeasured =
    ending.outcome !== 'APPROVE' && hasReached(status as Status, 'executing') && !lastRound(plan.record);
  const isCutShort = !isUnmeasured && wasExecutorsTurn(status as Status);
  // It only chooses the advice, so a repository that is away must not keep the run open.
  const diffstat =
    isUnmeasured || isCutShort ? await keepWork(hurried(), status as Status).catch(() => undefined) : undefined;
  return {
    usage: context.record.usage(),
    warnings: [...warnings, ...(await markIndex(plan, ending))],
    diffstat: isUnmeasured ? diffstat : undefined,
  };
}

function wasExecutorsTurn({ timeline }: Status): boolean {
  const phase = timeline.findLast((entry) => entry.phase !== 'cancelling')?.phase;
  return phase === 'executing' || phase === 'revising';
}

/** Measures what the worktree holds. If that is as an executor left it, it is pinned as its candidate. */
async function keepWork({ record, spec, repository }: PlanContext, status: Status): Promise<Diffstat | undefined> {
  const worktree = await openWorktree(repository, record.worktree(repository.root));
  if (!worktree) return undefined;
  const { tree } = await capture(worktree);
  if (wasExecutorsTurn(status)) {
    await putBackLeftOut(worktree);
    await pin(repository, record.workName, tree);
  } else await pinAside(repository, record.workName, [tree]);
  return diffstatOf(await changesBetween(repository, spec.base, tree));
}

/** Finishes a record whose workflow has ended without doing so: with its result if it has one, or else as cancelled. */
export async function closeRecord(context: StepContext, end: { result: Status } | { detail: string }): Promise<void> {
  const { record } = context;
  const status = record.status();
  if (!status || status.phase === 'finished') return;
  if ('result' in end) return record.update(end.result);

  const ending: Stop = { outcome: 'CANCELLED', reason: 'cancelled', detail: safeText(context, end.detail) };
  const { usage, diffstat } = await closeRun(context, ending);
  const at = new Date().toISOString();
  const closed: Status = {
    ...status,
    ...ending,
    moves: [],
    next: null,
    retryAt: null,
    outage: null,
    phase: 'finished',
    ...(diffstat && { diffstat }),
    usage,
    timeline: [...status.timeline, { phase: 'finished', at }],
    updatedAt: at,
    // Far ahead, so that a last word of the dead workflow cannot replace it.
    revision: status.revision + 1000,
  };
  record.save({ ...closed, next: nextCommand(closed) });
}
