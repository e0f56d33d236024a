// A record can outlive its workflow, as when Temporal's database is deleted. The worker notes that within a minute.

import { isServiceJob } from '../engine/services.js';
import type { Status } from '../model/status/common.js';
import { isAlive } from '../system/process/identity.js';
import { listJobs } from '../system/process/job.js';
import { endOf } from '../system/server/workflows.js';
import { RunRecord } from '../system/store/records.js';
import type { Caller } from './caller.js';
import { throughRestarts, withOwnWorker } from './temporal.js';

/** Whether this home's open run has begun, and Temporal does not know it. */
export async function isLost(caller: Caller, { id, phase }: Status): Promise<boolean> {
  if (phase === 'queued' || phase === 'finished') return false;
  const { client } = await withOwnWorker(caller);
  return (await throughRestarts(() => endOf(client, id))) === null;
}

/** Jobs need no workflow, so an agent may be in the middle of a turn that is paid for. */
export function isStillAtWork({ home }: Caller, { id }: Status): boolean {
  return listJobs(new RunRecord(home, id).path('jobs')).some(
    (job) => !job.exit && !isServiceJob(job) && isAlive(job.claim.runner),
  );
}
