import type { PlanInput, RepairInput, WorkInput } from '../../src/model/inputs.js';
import type { RunStatus } from '../../src/model/status/run.js';
import type { RunCommand } from '../../src/model/status/words.js';
import { open } from '../activities.js';
import { tellParent } from '../children.js';
import type { Ending } from '../session.js';
import { PlanSteps } from './steps.js';

/**
 * One plan, from Markdown to a reviewed commit. Each step returns how the run ends, or nothing if it goes on.
 *
 *   preflight → (scrutiny) → executor → round 1 ── approved ──────────────→ (hold) → checkpoint
 *                                          └ objections → revision → round 2 ┘ or BLOCK
 */
export async function executePlan(input: PlanInput): Promise<RunStatus> {
  const run = new PlanSteps(await open(input, (activities, execution) => activities.openRun(input, execution)));

  return run.session.conclude(async () => (await run.preflight()) ?? (await run.scrutinize()) ?? twoRounds(run));
}

/** A further commit on a checkpoint: the same executor's thread, with a person's request. */
export async function amendPlan(input: WorkInput): Promise<RunStatus> {
  const run = await openFollowUp(input, 'amend');
  run.session.onWaiting = tellParent;

  return run.session.conclude(async () => (await run.preflight()) ?? twoRounds(run));
}

/** An amendment from the worktree of an executor that stopped, with the owner's answer and the rounds that were left. */
export async function answerPlan(input: WorkInput): Promise<RunStatus> {
  const run = await openFollowUp(input, 'answer');

  return run.session.conclude(async () => (await run.preflight()) ?? twoRounds(run));
}

/** A worktree as a person left it: one round, and no executor. */
export async function recheckPlan(input: WorkInput): Promise<RunStatus> {
  const run = await openFollowUp(input, 'recheck');

  return run.session.conclude(
    async () =>
      (await run.preflight()) ?? (await run.judge('1')) ?? (await run.checkpointIfApproved()) ?? run.blocked(),
  );
}

/** A person's own branch: one round, and a verdict. */
export async function reviewBranch(input: WorkInput): Promise<RunStatus> {
  const run = await openFollowUp(input, 'review');

  return run.session.conclude(async () => (await run.preflight()) ?? (await run.judge('1')) ?? run.verdict());
}

/** After a person has fixed a run that only its gates or scope blocked: round 2 again, under the same id. */
export async function repairPlan(input: RepairInput): Promise<RunStatus> {
  const run = new PlanSteps(
    await open(input, (activities, execution) => activities.reopenRun(execution, input.staged, input.mark)),
  );

  return run.session.conclude(
    async () =>
      (await run.reopen()) ?? (await run.judge('repair')) ?? (await run.checkpointIfApproved()) ?? run.blocked(),
  );
}

async function twoRounds(run: PlanSteps): Promise<Ending> {
  return (
    (await run.execute()) ??
    (await run.judge('1')) ??
    (await run.checkpointIfApproved()) ??
    (await run.revise()) ??
    (await run.judge('2')) ??
    (await run.checkpointIfApproved()) ??
    run.blocked()
  );
}

async function openFollowUp(input: WorkInput, command: RunCommand): Promise<PlanSteps> {
  return new PlanSteps(await open(input, (activities, execution) => activities.openFollowUp(command, execution)));
}
