// The records of runs and landings that a workflow starts as its children, and how those have ended.

import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../base/errors.js';
import { readJson, writeOnce } from '../../base/files.js';
import { newId, safeName } from '../../base/ids.js';
import type { StepContext } from '../../engine/context.js';
import type { Recorded } from '../../model/inputs.js';
import { commandFor } from '../../model/moves.js';
import { isSettled, type Status } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import { RunRecord } from '../../system/store/records.js';
import { Change } from '../../work/change/change.js';

const POLL_MS = 200;

export type Started = Recorded | { refusal: string };

export type Ended = Pick<Status, 'outcome' | 'reason' | 'detail' | 'next' | 'usage'> & { succeeded: boolean };

/** However often this is asked with one key, `admit` makes one record. */
export async function admitOnceAs(
  { home, record }: StepContext,
  key: string,
  name: string,
  admit: (id: string) => Promise<unknown>,
): Promise<Started> {
  const file = record.path('children', `${safeName(key)}.json`);
  writeOnce(file, JSON.stringify(newId(name)));
  const child = new RunRecord(home, String(readJson<string>(file)));
  try {
    if (!child.status()) await admit(child.id);
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message };
    throw error;
  }
  return { id: child.id, title: child.status()?.title };
}

/**
 * With `orWaits`, it also returns once the work waits for a person. It has to wait only for work that is no child of
 * the workflow, or was ended from outside.
 */
export async function untilEnded({ home, signal }: StepContext, id: string, orWaits = true): Promise<Ended> {
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    const status = new RunRecord(home, id).status();
    if (!status) throw new Error(`The record of ${id} is gone.`);
    if (status.phase !== 'finished' && !(orWaits && isSettled(status))) continue;
    const { phase, outcome, reason, detail, next, usage } = status;
    return {
      outcome,
      reason,
      detail,
      next,
      usage,
      succeeded: phase === 'finished' && ['APPROVE', 'DONE'].includes(String(outcome)),
    };
  }
}

/** The run that has this one's branch now. It must have ended before another can take over. */
export function latestEnded({ home }: StepContext, run: string): RunStatus {
  const latest = Change.of(home, { id: run }).latest;
  if (latest.phase === 'finished') return latest;
  throw new Refusal(
    'refused',
    `${latest.id} has not ended. To continue with it, run: ${commandFor('continue', latest.id)}`,
  );
}

export function requireTokens(budget: number | null): void {
  if (budget !== null && budget < 1) throw new Refusal('refused', 'The budget is spent.');
}
