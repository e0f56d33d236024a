// The advisor's workflows. Each step returns how the work ends, or nothing if it goes on.

import type { WorkInput } from '../../src/model/inputs.js';
import type { AdvisorStatus } from '../../src/model/status/planning.js';
import { choose, investigate } from './auditing.js';
import { executePlans } from './executing.js';
import { publish } from './publishing.js';
import { openAdvisor } from './session.js';
import { divide, retire, summary, writePlans } from './writing.js';

export interface AuditInput extends WorkInput {
  /** The words after `improve audit`. */
  audit?: string[];
  options?: { unattended?: boolean; budget?: number; wait?: number; choose?: 'top' | 'all' | 'none' };
  /** Takes the words, the options and the environment that were saved with this schedule. */
  schedule?: string;
}

/** recon → scouts → code checks the evidence → vetting → the choice → plans → (issues) */
export async function audit(input: AuditInput): Promise<AdvisorStatus> {
  const advisor = await openAdvisor('audit', input);
  return advisor.conclude(
    async () =>
      (await investigate(advisor)) ??
      (await choose(advisor)) ??
      (await writePlans(advisor)) ??
      (await publish(advisor)) ??
      summary(advisor),
  );
}

/** The whole loop: an audit, and then a batch of the plans that it saved. */
export async function auditAndExecute(input: AuditInput): Promise<AdvisorStatus> {
  const advisor = await openAdvisor('audit-run', input);
  return advisor.conclude(
    async () =>
      (await investigate(advisor)) ??
      (await choose(advisor)) ??
      (await writePlans(advisor)) ??
      (await publish(advisor)) ??
      (await executePlans(advisor)) ??
      summary(advisor),
  );
}

export async function writePlan(input: WorkInput): Promise<AdvisorStatus> {
  const advisor = await openAdvisor('plan', input);
  return advisor.conclude(async () => (await writePlans(advisor)) ?? (await publish(advisor)) ?? summary(advisor));
}

/** The same steps as `writePlan`, with the plan as it stands for a first draft. */
export async function reviewPlan(input: WorkInput): Promise<AdvisorStatus> {
  const advisor = await openAdvisor('review-plan', input);
  return advisor.conclude(async () => (await writePlans(advisor)) ?? (await publish(advisor)) ?? summary(advisor));
}

export async function splitPlan(input: WorkInput): Promise<AdvisorStatus> {
  const advisor = await openAdvisor('split', input);
  return advisor.conclude(
    async () =>
      (await divide(advisor)) ??
      (await writePlans(advisor)) ??
      (await retire(advisor)) ??
      (await publish(advisor)) ??
      summary(advisor),
  );
}
