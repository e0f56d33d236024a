import { setTimeout as sleep } from 'node:timers/promises';
import type { RunBrief } from '../../model/status/batch.js';
import { isSettled } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import type { Home } from '../../system/store/home.js';
import { RunRecord } from '../../system/store/records.js';

const POLL_MS = 100;
/** Waiting runs can be many, and they move at a person's pace. */
const POLLS_PER_FULL_LOOK = 20;

/**
 * Returns once any of these runs differs from how the batch knows it. It reads their records, which works alike for
 * a child, for a run that another command started, and across the batch's continue-as-new.
 */
export async function awaitChange(home: Home, known: RunBrief[], signal?: AbortSignal): Promise<RunBrief[]> {
  for (let poll = 0; ; poll++) {
    const watched = poll % POLLS_PER_FULL_LOOK === 0 ? known : known.filter(({ state }) => state === 'working');
    const changed = watched.flatMap((before) => {
      const status = new RunRecord(home, before.run).status<RunStatus>();
      const now: RunBrief = status ? briefOf(status) : { ...before, state: 'failed' };
      return now.state === before.state && now.outage === before.outage ? [] : [now];
    });
    if (changed.length) return changed;
    await sleep(POLL_MS, undefined, { signal });
  }
}

export function briefOf(status: RunStatus): RunBrief {
  const { id, phase, checkpoint, outage, usage } = status;
  const ended = checkpoint ? 'approved' : 'failed';
  return {
    run: id,
    state: phase === 'finished' ? ended : isSettled(status) ? 'waiting' : 'working',
    checkpoint,
    outage,
    usage,
  };
}
