import type { Spec, StepContext } from '../../engine/context.js';
import type { AuditArguments } from '../../model/audit-arguments.js';
import type { OwnerOptions } from '../../model/options.js';
import type { Capped } from './writing/split.js';

/** What is fixed when one of the advisor's workflows starts. */
export interface PlanningSpec extends Spec {
  policy: PlanningPolicy;
  /** Where new plans go, from the repository's root. */
  folder: string;
  /** The lockfile whose packages each plan must say how to install, since no setting does. */
  needsSetup: string | null;
  /** `since` is the merge base of a branch. */
  audit: (AuditArguments & { since: string | null }) | null;
  /** The plan to split. */
  capped: Capped | null;
  /** The batch's options, if the plans are to be executed. */
  execution: OwnerOptions | null;
}

/** The choices that the workflow acts on. */
export interface PlanningPolicy {
  unattended: boolean;
  /** How long the choice of findings waits for a person. With 0, nobody is there to ask anything. */
  waitMinutes: number;
  /** The answer, if it was given beforehand. */
  choose: 'top' | 'all' | 'none' | null;
  issues: boolean;
}

export type PlanningContext = StepContext<PlanningSpec>;

export function auditOf({ spec, record }: PlanningContext): NonNullable<PlanningSpec['audit']> {
  if (!spec.audit) throw new Error(`${record.id} is not an audit.`);
  return spec.audit;
}
