import type { PlanInput, RepairInput } from '../../src/model/inputs.js';
import type { RunStatus } from '../../src/model/status/run.js';
import { open } from '../activities.js';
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

  return run.session.conclude(
    async () =>
      (await run.preflight()) ??
      (await run.scrutinize()) ??
      (await run.execute()) ??
      (await run.judge('1')) ??
      (await run.checkpointIfApproved()) ??
      (await run.revise()) ??
      (await run.judge('2')) ??
      (await run.checkpointIfApproved()) ??
      run.blocked(),
  );
}

/** After a person has fixed a run that only its gates or scope blocked: round 2 again, with no executor. */
export async function repairPlan(input: RepairInput): Promise<RunStatus> {
  const run = new PlanSteps(
    await open(input, (activities, execution) => activities.reopenRun(execution, input.staged)),
  );

  return run.session.conclude(
    async (): Promise<Ending> =>
      (await run.reopen()) ?? (await run.judge('repair')) ?? (await run.checkpointIfApproved()) ?? run.blocked(),
  );
}
