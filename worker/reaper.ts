import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Env } from '../src/base/programs.js';
import { loadContext } from '../src/engine/context.js';
import { closeRecord } from '../src/features/execute/close.js';
import type { Status } from '../src/model/status/common.js';
import { endOf } from '../src/system/server/workflows.js';
import type { Home } from '../src/system/store/home.js';
import { isPosted } from '../src/system/store/outbox.js';
import { RunRecord, unfinishedRecords } from '../src/system/store/records.js';

const INTERVAL_MS = 5000;
/** A waiting run has no processes, so there is less hurry. */
const SWEEPS_PER_FULL_SWEEP = 12;
const NEVER_STARTED_MS = 5 * 60_000;
const NEVER_STARTED = { detail: 'Its workflow was never started.' };

/** A terminated workflow runs no clean-up of its own, and its agents would spend on. This ends them. */
export async function reapForever(home: Home, env: Env, client: Client): Promise<never> {
  for (let sweep = 0; ; sweep++) {
    for (const record of unfinishedRecords(home)) {
      try {
        const status = record.status();
        if (!status || (status.phase === 'waiting' && sweep % SWEEPS_PER_FULL_SWEEP !== 0)) continue;
        const end = (await endOf(client, status.id)) ?? (isNeverToStart(home, status) && NEVER_STARTED);
        if (end && end !== 'running') await closeRecord(loadContext(home, record.id, {}, env), end);
      } catch (error) {
        console.warn(`${record.id} could not be looked after: ${error}`);
      }
    }
    await sleep(INTERVAL_MS);
  }
}

/** A run that has begun and is unknown to Temporal belongs to another server. `improve cancel` closes it. */
function isNeverToStart(home: Home, { id, phase, parent, startedAt }: Status): boolean {
  const isExpected = isPosted(home, id) || (!!parent && new RunRecord(home, parent).status()?.phase !== 'finished');
  return phase === 'queued' && !isExpected && Date.now() - Date.parse(startedAt) > NEVER_STARTED_MS;
}
