// The advisor's workflows. Each step returns how the work ends, or nothing if it goes on.

import type { WorkInput } from '../../src/model/inputs.js';
import type { PlanningStatus } from '../../src/model/status/planning.js';
import { choose, investigate } from './auditing.js';
import { executePlans } from './executing.js';
import { publish } from './publishing.js';
import { openPlanning } from './session.js';
import { divide, retire, summary, writePlans } from './writing.js';

export interface AuditInput extends WorkInput {
  /** The words after `improve audit`. */
  audit?: string[];
  options?: { unattended?: boolean; budget?: number; wait?: number; choose?: 'top' | 'all' | 'none' };
  /** Takes the words, the options and the environment that were saved with this schedule. */
  schedule?: string;
}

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

export async function writePlan(input: WorkInput): Promise<PlanningStatus> {
  const planning = await openPlanning('plan', input);
  return planning.conclude(async () => (await writePlans(planning)) ?? (await publish(planning)) ?? summary(planning));
}

/** The same steps as `writePlan`, with the plan as it stands for a first draft. */
export async function reviewPlan(input: WorkInput): Promise<PlanningStatus> {
  const planning = await openPlanning('review-plan', input);
  return planning.conclude(async () => (await writePlans(planning)) ?? (await publish(planning)) ?? summary(planning));
}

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
