import { setTimeout as sleep } from 'node:timers/promises';
import type { GateResult } from '../model/status/run.js';
import { unfinishedRecords } from '../system/store/records.js';
import type { StepContext } from './context.js';

const PORT_IS_TAKEN =
  /EADDRINUSE|AddrInUse|address already in use|port\b.{0,30}\b(?:already (?:in use|used|allocated)|is in use)/i;
/** An executor's tests may hold the port, and cannot be asked to wait. */
const PAUSES_MS = [0, 5000, 20_000, 60_000];

/** Repeats gates that failed on a port which another run may have had. That says nothing about the tree. */
export async function despitePortClashes<T>(
  context: StepContext,
  first: T,
  resultsOf: (outcome: T) => GateResult[],
  again: (attempt: number) => Promise<T>,
): Promise<T> {
  let outcome = first;
  for (const [at, pause] of PAUSES_MS.entries()) {
    if (!resultsOf(outcome).some(hasPortClash) || !othersAreAtWork(context)) break;
    await sleep(pause, undefined, { signal: context.signal });
    outcome = await again(at + 1);
  }
  return outcome;
}

export function hasPortClash({ passed, output }: GateResult): boolean {
  return !passed && PORT_IS_TAKEN.test(output);
}

function othersAreAtWork({ home, record }: StepContext): boolean {
  return unfinishedRecords(home)
    .flatMap((other) => (other.id !== record.id && other.statusIfWhole()) || [])
    .some(({ kind, phase }) => kind !== 'batch' && kind !== 'watch' && phase !== 'waiting');
}
