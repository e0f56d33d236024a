import { basename, dirname, isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDiskFull, messageOf } from '../../base/errors.js';
import { makeFolder, readJson, readSlice, writeAtomically, writeJson } from '../../base/files.js';
import { valuesToConceal } from '../../base/known-secrets.js';
import { safeText } from '../../base/safe-text.js';
import { sideCheckout, sidePath } from '../../engine/checkouts.js';
import { describeEnd } from '../../engine/command.js';
import { standInVariables } from '../../engine/service-variables.js';
import { setUp } from '../../engine/setup/set-up.js';
import type { ExecutorReport } from '../../model/replies.js';
import type { AgentResult } from '../../model/turn.js';
import { type SymphonyStep, type SymphonyWork, symphonyCommandLine } from '../../system/agents/symphony.js';
import { listCheckouts } from '../../system/git/branches.js';
import { capture } from '../../system/git/candidate.js';
import { requireCommit, treeOf } from '../../system/git/repository.js';
import { applyChange, commitFiles } from '../../system/git/staging.js';
import { removeWorktree, restore, type Worktree } from '../../system/git/worktree.js';
import { runJob } from '../../system/process/job.js';
import { type JobSpec, jobFiles } from '../../system/process/job-files.js';
import { withLock } from '../../system/process/lock.js';
import type { PlanContext } from '../../work/run/spec.js';
import type { Executor } from './executor.js';

const BRANCH_POLL_MS = 500;

/** Has the repository's Symphony carry out the plan on its target branch, and brings the change to the run's worktree. */
export function symphonyExecutor(branch: string): Executor {
  return (context, { worktree }) => runSymphony(context, branch, worktree);
}

async function runSymphony(
  context: PlanContext,
  branch: string,
  worktree: Worktree,
): Promise<AgentResult<ExecutorReport>> {
  const { failure } = await stage(context, 'result', async () => {
    try {
      await orchestrate(context, branch, worktree);
      return { failure: null };
    } catch (error) {
      if (context.signal?.aborted || isDiskFull(error)) throw error;
      return {
        failure: safeText(context, `${messageOf(error)}\nA recovery uses Improve's own executor.`, 2000),
      };
    }
  });
  await removeWorktree(context.home, context.repository, sidePath(context, 'symphony'));

  const usage = context.record.usage();
  if (failure)
    return {
      usage,
      failure: { kind: 'failed', detail: failure, resetsAt: null, resume: { thread: null, interruption: null } },
    };
  const steps = [`Symphony carried out the plan on ${branch}.`];
  return {
    usage,
    thread: null,
    job: 'symphony-once',
    reply: {
      status: 'COMPLETE',
      steps,
      stoppedBecause: null,
      filesChanged: [],
      notes: [],
      extraPaths: [],
      skipped: [],
      title: '',
      description: '',
      replies: [],
    },
  };
}

async function orchestrate(context: PlanContext, branch: string, worktree: Worktree): Promise<void> {
  const { record, spec } = context;
  const staging = await checkOut(context, branch);
  const plan = isAbsolute(spec.path) ? join('plans', basename(spec.path)) : spec.path;
  const compiled = join(dirname(plan), 'compiled', `${record.name}.md`);
  const work = { plan, compiled, branch };

  const prepared = await stage(context, 'prepared', async () => {
    const tree = await stage(context, 'start', async () => (await capture(staging)).tree);
    await stage(context, 'set-up', async () => {
      const { failure } = await setUp(context, {
        key: 'symphony-setup',
        commands: spec.setup,
        checkout: staging,
        owner: 'executor',
        tree,
        isDisposable: false,
        keepsCache: true,
      });
      if (failure) throw new Error(failure);
      return true;
    });
    writeAtomically(join(staging.root, plan), spec.text, 0o644);
    makeFolder(dirname(join(staging.root, compiled)));
    await script(context, staging, 'compile', work);
    return commitFiles(staging, [plan, compiled], `Add plan ${spec.plan.id} for Symphony`);
  });

  await script(context, staging, 'dry-run', work);
  const failure = await script(context, staging, 'once', work).catch((error: Error) => error);
  context.signal?.throwIfAborted();

  // Unfinished work is kept too. Symphony may have left files, or moved the branch from a workspace of its own.
  const { head, tree } = await capture(staging);
  const to = tree === (await treeOf(staging, prepared)) ? head : tree;
  await restore(worktree, spec.base, [...worktree.notes.neverCaptured, ...Object.keys(worktree.notes.leftovers)]);
  const except = [plan, compiled, join(dirname(plan), 'README.md')];
  await applyChange(worktree, { from: prepared, to, except }, record.path('symphony', 'change.diff'));
  if (failure) throw failure;
}

/** A branch can be in one worktree only, which makes runs take turns. */
async function checkOut(context: PlanContext, branch: string): Promise<Worktree> {
  const { home, repository } = context;
  for (;;) {
    const staging = await withLock(home.lock('symphony', repository.commonDir), async () => {
      const holder = (await listCheckouts(repository)).find(
        (checkout) => checkout.branch === `refs/heads/${branch}`,
      )?.path;
      if (holder && !holder.endsWith('.symphony'))
        throw new Error(`Symphony needs ${branch} to itself, and it is checked out in ${holder}.`);
      if (holder && holder !== sidePath(context, 'symphony')) return null;
      return sideCheckout(context, 'symphony', {
        branch,
        commit: await requireCommit(repository, `refs/heads/${branch}`),
        include: true,
      });
    });
    if (staging) return staging;
    context.report?.(`waiting for another run to leave ${branch}`);
    await sleep(BRANCH_POLL_MS, undefined, { signal: context.signal });
  }
}

/** A job like an agent's: it outlives the worker, and is never started twice. */
async function script(context: PlanContext, staging: Worktree, step: SymphonyStep, work: SymphonyWork): Promise<void> {
  const { agentTimeoutSeconds: timeoutSeconds, nice } = context.spec.settings;
  const folder = context.record.job(`symphony-${step}`);
  const argv = symphonyCommandLine(step, work);
  const job: JobSpec = {
    label: `symphony: ${step}`,
    argv,
    cwd: staging.root,
    env: { ...context.env, ...standInVariables(context.spec.settings) },
    timeoutSeconds,
    nice,
    conceal: valuesToConceal(context),
    keepBytes: 512 * 1024,
  };
  context.report?.(job.label);
  const exit = await runJob(folder, async () => job, { signal: context.signal });
  if (exit.exitCode === 0) return;
  throw new Error(
    `\`${argv.join(' ')}\` ${describeEnd(exit, timeoutSeconds)}.\n${readSlice(jobFiles(folder).stderr, -1000, 1000)}`.trim(),
  );
}

/** Does a stage once, however often the activity is retried. */
async function stage<T>({ record }: PlanContext, name: string, work: () => Promise<T>): Promise<T> {
  const file = record.path('symphony', `${name}.json`);
  const value = readJson<T>(file) ?? (await work());
  writeJson(file, value);
  return value;
}
