// What is known of a run. The workflow owns it, its Query returns it, and the run's record holds a copy.

import { NO_USAGE, type Usage } from '../usage.js';
import type { Cause, Kind, Move, Outage, Outcome, Phase, Reason } from './words.js';

/** The version of the files in a run's folder. */
export const RECORD_FORMAT = 1;

/** Why a run waits or has ended. */
export interface Stop {
  outcome: Outcome;
  reason: Reason | null;
  cause?: Cause | null;
  /** The reason in a sentence, with its cause. */
  detail: string | null;
}

/** What every kind of workflow reports. */
export interface Status {
  format: number;
  kind: Kind;
  id: string;
  title: string;
  repository: string;
  /** The installation that holds the run's files. */
  host: string;
  /** The workflow that started this one. */
  parent: string | null;
  phase: Phase;
  outcome: Outcome | null;
  reason: Reason | null;
  detail: string | null;
  /** What a person may do now, apart from cancelling. */
  moves: Move[];
  /** The command to type now. */
  next: string | null;
  /** When a waiting run goes on by itself. */
  retryAt: string | null;
  /** The trouble with the provider that the run has not yet got past. */
  outage: Outage | null;
  /** The landing that its `--pr` has started. */
  landing?: string;
  warnings: string[];
  usage: Usage;
  budget: number | null;
  /** The budget before it was first raised, if it has been. */
  firstBudget?: number;
  timeline: { phase: Phase; at: string }[];
  startedAt: string;
  updatedAt: string;
  /** Grows with every change, so that a late copy never replaces a newer one. */
  revision: number;
}

/** Work of which there is one at a time: asking for the same again attaches to it. */
export interface Fingerprinted extends Status {
  fingerprint: string;
}

/** Whether nothing more will happen without a person. */
export function isSettled(status: Pick<Status, 'phase' | 'retryAt'>): boolean {
  return status.phase === 'finished' || (status.phase === 'waiting' && status.retryAt === null);
}

/** A sign-in does not come back by itself, however often the run tries. */
export function needsOwner({ phase, retryAt, reason }: Status): boolean {
  return phase === 'waiting' && (retryAt === null || reason === 'auth_failed');
}

/** No try with an expired sign-in lasts this long. */
const LONGEST_FAILING_TRY_MS = 5 * 60_000;

/** During a try, an expired sign-in is no less expired, until that try has plainly got past it. */
export function isSignedOut({ kind, phase, outage, updatedAt }: Status, now = Date.now()): boolean {
  const isWorkingAgain =
    kind !== 'batch' && phase !== 'waiting' && now - Date.parse(updatedAt) > LONGEST_FAILING_TRY_MS;
  return phase !== 'finished' && outage === 'auth_failed' && !isWorkingAgain;
}

export function hasReached(status: Status, phase: Phase): boolean {
  return status.timeline.some((entry) => entry.phase === phase);
}

export function newStatus<K extends Kind>(
  known: { kind: K } & Pick<Status, 'id' | 'title' | 'repository' | 'host'> & Partial<Omit<Status, 'kind'>>,
): Status & { kind: K } {
  const now = new Date().toISOString();
  return {
    format: RECORD_FORMAT,
    parent: null,
    phase: 'queued',
    outcome: null,
    reason: null,
    detail: null,
    moves: [],
    next: null,
    retryAt: null,
    outage: null,
    warnings: [],
    usage: NO_USAGE,
    budget: null,
    timeline: [],
    startedAt: now,
    updatedAt: now,
    revision: 0,
    ...known,
  };
}
