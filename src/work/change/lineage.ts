// Runs that follow one another share a branch and a worktree. The last has them, and the last checkpoint counts.

import type { RunStatus } from '../../model/status/run.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../run/spec.js';

/** This run and those that it follows, newest first. */
export function lineageOf(record: RunRecord): RunRecord[] {
  const lineage = [record];
  for (let id = predecessorOf(record); id; id = predecessorOf(lineage.at(-1) as RunRecord)) {
    const earlier = new RunRecord(record.home, id);
    if (!earlier.status()) break;
    lineage.push(earlier);
  }
  return lineage;
}

/** This run and those that follow it, oldest first. */
export function withSuccessors(record: RunRecord): RunRecord[] {
  const records = [record];
  for (let next = record.successor(); next; next = next.successor()) records.push(next);
  return records;
}

/** The run that has this one's branch and worktree now. */
export function latestAfter(home: Home, run: RunStatus): RunStatus {
  return withSuccessors(new RunRecord(home, run.id)).at(-1)?.status() ?? run;
}

/** The run that speaks for this one's plan: the one with the last checkpoint, or while there is none, the last. */
export function speakerFor(home: Home, run: RunStatus): RunStatus {
  const latest = latestAfter(home, run);
  const builtOn = latest.earlierCheckpoint ? lastCheckpointed(new RunRecord(home, latest.id)) : undefined;
  return builtOn?.status<RunStatus>() ?? latest;
}

export function lastCheckpointed(record: RunRecord): RunRecord | undefined {
  return lineageOf(record).find((one) => one.status<RunStatus>()?.checkpoint);
}

function predecessorOf(record: RunRecord): string | null {
  return record.spec<PlanSpec>().existing?.follows ?? null;
}
