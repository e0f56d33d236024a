// What a report says, apart from how it looks. Its text is free of secrets and local paths, and is not yet escaped.

import type { Cast } from '../../model/agent-choice.js';
import type { Assurance } from '../../model/status/assurance.js';
import type { Status } from '../../model/status/common.js';
import type { Failure, Merged } from '../../model/status/integrate.js';
import type { CommitText, PlanName, RunStatus, Shown } from '../../model/status/run.js';
import type { Cause, Outcome } from '../../model/status/words.js';
import type { Usage } from '../../model/usage.js';

export interface Account
  extends Pick<Status, 'id' | 'kind' | 'title' | 'phase' | 'outcome' | 'reason' | 'detail' | 'warnings' | 'usage'> {
  cause: Cause | null;
  startedAt: string;
  /** The last change to it or to one of its runs. */
  updatedAt: string;
  integration: { branch: string; plans: Merged[]; failures: Failure[] } | null;
  /** For a run: all the runs of its change, oldest first, and what they have cost. */
  change: { runs: string[]; usage: Usage } | null;
  /** Each comes after those that it names. */
  plans: PlanAccount[];
}

export interface PlanAccount extends PlanName {
  standing: Standing;
  reason: string | null;
  cause: Cause | null;
  /** Positions of its dependencies. */
  needs: number[];
  /** Positions of plans that it only runs after, for an overlapping scope or a soft dependency. */
  after: number[];
  /** Whether an earlier batch or command paid for its run. */
  inherited: boolean;
  run: RunAccount | null;
}

export type Standing =
  'approved' | 'done' | 'waiting' | 'blocked' | 'stopped' | 'cancelled' | 'working' | 'skipped' | 'pending';

type Told = 'id' | 'detail' | 'next' | 'branch' | 'checkpoint' | 'rounds' | 'planFindings' | 'deferred' | 'diffstat';

export interface RunAccount extends Shown, Pick<RunStatus, Told | 'warnings' | 'timeline' | 'startedAt' | 'updatedAt'> {
  usage: Usage;
  agents: Cast;
  assurances: Assurance[];
  message: CommitText | null;
  /** Every run of its change, oldest first. */
  story: Chapter[];
  /** The command that lands it, while it has a checkpoint and a branch. */
  land: string | null;
  /** The executor's own words. Nothing has checked them. */
  notes: string[];
  /** The last candidate's patch, or its beginning. */
  diff: { text: string; truncated: boolean } | null;
}

/** One run of a change. */
export interface Chapter extends Pick<RunStatus, 'id' | 'command' | 'rounds' | 'sinceThen' | 'usage'> {
  /** Who did what, such as "Amended by the executor". */
  title: string;
  /** What the owner asked or answered. */
  request: string | null;
  /** How it ended, if not with a checkpoint. */
  ending: string | null;
}

const ENDINGS: Record<Outcome, Standing> = {
  APPROVE: 'approved',
  DONE: 'done',
  BLOCK: 'blocked',
  STOPPED: 'stopped',
  INCONCLUSIVE: 'waiting',
  CANCELLED: 'cancelled',
};

export function standingOf({ phase, outcome }: Pick<Status, 'phase' | 'outcome'>): Standing {
  if (phase === 'waiting') return 'waiting';
  return phase === 'finished' && outcome ? ENDINGS[outcome] : 'working';
}

export function needsPerson({ standing }: PlanAccount): boolean {
  return standing === 'waiting' || standing === 'blocked' || standing === 'stopped';
}
