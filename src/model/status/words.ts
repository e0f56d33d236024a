// The words that a status may hold. Records, scripts and the web UI's filters rely on them, so none is ever renamed.

export const PLANNING_KINDS = ['audit', 'audit-run', 'plan', 'plan-run', 'review-plan', 'split'] as const;
export type PlanningKind = (typeof PLANNING_KINDS)[number];

/** The kinds of work that have a record. */
export type RecordKind =
  'run' | 'batch' | 'integration' | 'landing' | 'watch' | 'refine' | 'converge' | 'consult' | PlanningKind;

/** "pending" is a workflow on a cluster that no host has taken yet. */
export type Kind = RecordKind | 'pending';

export type Phase = 'queued' | WorkingPhase | 'waiting' | 'finished';

export type WorkingPhase =
  | ('starting' | 'preflight' | 'cancelling' | 'running')
  | ('scrutinizing' | 'executing' | 'checking' | 'reviewing' | 'revising' | 'repairing' | 'committing')
  | ('surveying' | 'scouting' | 'vetting' | 'choosing' | 'splitting' | 'planning' | 'saving' | 'publishing')
  | ('landing' | 'resolving' | 'watching' | 'amending')
  | ('merging' | 'bisecting' | 'refining' | `pass ${number}`);

/** DONE is the success of work that ends in no commit, such as an audit. */
export type Outcome = 'APPROVE' | 'DONE' | 'BLOCK' | 'STOPPED' | 'INCONCLUSIVE' | 'CANCELLED';

export type Move = 'resume' | 'recover' | 'repair' | 'approve' | 'reject' | 'revise' | 'answer';

/** The commands that start a run. */
export type RunCommand = 'execute' | 'recheck' | 'amend' | 'answer' | 'review';

/** What kept a run's last round from approval. */
export type Cause = 'gate' | 'scope' | 'review' | 'empty';

/** Trouble with the provider, which says nothing about the plan. All but a refusal pass by themselves. */
export const OUTAGES = ['usage_limit', 'auth_failed', 'provider_unavailable', 'provider_refused'] as const;
export type Outage = (typeof OUTAGES)[number];

/** Why a refinement's passes ended. */
export const STOP_REASONS = [
  'none',
  'token_limit',
  'time_limit',
  'missing_input',
  'tool_limit',
  'user_requested',
  'safety_stop',
  'other',
] as const;

export type StopReason = (typeof STOP_REASONS)[number];

/** Why a run waits or has ended. */
export type Reason =
  | (Outage | 'token_budget_exhausted' | 'step_failed' | 'cancelled' | 'review_inconclusive')
  | ('environment_preflight_failed' | 'environment_preflight_mutated_candidate' | 'plan_rejected')
  | ('executor_timeout' | 'executor_failed' | 'executor_report_invalid' | 'executor_stopped')
  | ('held' | 'checkpoint_failed' | 'checkpoint_gone' | 'workflow_lost' | 'rejected' | 'round_cap')
  | ('merge_conflict' | 'gates_failed' | 'not_landed' | 'target_blocked' | 'target_moved' | 'sensitive_change')
  | ('github_unavailable' | 'pull_request_stuck' | 'pull_request_closed')
  | ('choice' | 'launcher_approval' | 'issue_approval' | 'sensitive_issue' | 'question')
  | ('audit_inconclusive' | 'plan_inconclusive' | 'plan_blocked' | 'retired')
  | ('agent_timeout' | 'agent_failed' | 'reply_invalid' | 'plan_edited' | 'skip' | 'ready' | StopReason);

/** Why a batch did not run a plan. */
export type SkipReason =
  | ('already_checkpointed' | 'already_attempted' | 'dependency_not_approved' | 'dependency_conflict')
  | (Outage | 'token_budget_exhausted' | 'cancelled' | 'refused' | 'record_unavailable' | 'checkpoint_gone');

export function isOutage(word: string): word is Outage {
  return OUTAGES.some((outage) => outage === word);
}
