// The advisor's workflows. Each step returns how the work ends, or nothing if it goes on.

import type { AuditInput, WorkInput } from '../../src/model/inputs.js';
import type { PlanningStatus } from '../../src/model/status/planning.js';
import { choose, investigate } from './auditing.js';
import { executePlans } from './executing.js';
import { publish } from './publishing.js';
import { openPlanning } from './session.js';
import { divide, retire, summary, writePlans } from './writing.js';

/** recon → scouts → code checks the evidence → vetting → the choice → plans → (issues) */
export async function audit(input: AuditInput): Promise<PlanningStatus> {
  const planning = await openPlanning('audit', input);
  return planning.conclude(
    async () =>
      (await investigate(planning)) ??
      (await choose(planning)) ??
      (await writePlans(planning)) ??
      (await publish(planning)) ??
      summary(planning),
  );
}

/** The whole loop: an audit, and then a batch of the plans that it saved. */
export async function auditAndExecute(input: AuditInput): Promise<PlanningStatus> {
  const planning = await openPlanning('audit-run', input);
  return planning.conclude(
    async () =>
      (await investigate(planning)) ??
      (await choose(planning)) ??
      (await writePlans(planning)) ??
      (await publish(planning)) ??
      (await executePlans(planning)) ??
      summary(planning),
  );
}

/** Plans from issues, and then a batch of them. */
export async function planAndExecute(input: AuditInput): Promise<PlanningStatus> {
  const planning = await openPlanning('plan-run', input);
  return planning.conclude(
    async () => (await writePlans(planning)) ?? (await executePlans(planning)) ?? summary(planning),
  );
}

export const writePlan = draftingWorkflow('plan');

/** The same steps, with the plan as it stands for a first draft. */
export const reviewPlan = draftingWorkflow('review-plan');

export async function splitPlan(input: WorkInput): Promise<PlanningStatus> {
  const planning = await openPlanning('split', input);
  return planning.conclude(
    async () =>
      (await divide(planning)) ??
      (await writePlans(planning)) ??
      (await retire(planning)) ??
      (await publish(planning)) ??
      summary(planning),
  );
}

function draftingWorkflow(kind: 'plan' | 'review-plan') {
  return async (input: WorkInput): Promise<PlanningStatus> => {
    const planning = await openPlanning(kind, input);
    return planning.conclude(
      async () => (await writePlans(planning)) ?? (await publish(planning)) ?? summary(planning),
    );
  };
}
