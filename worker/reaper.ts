import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { Env } from '../src/base/programs.js';
import { loadContext } from '../src/engine/context.js';
import { abandon } from '../src/engine/release.js';
import type { Status } from '../src/model/status/common.js';
import type { Home } from '../src/system/store/home.js';
import { isPosted } from '../src/system/store/outbox.js';
import { RunRecord, unfinishedRecords } from '../src/system/store/records.js';

const INTERVAL_MS = 5000;
/** A waiting run has no processes, so there is less hurry. */
const SWEEPS_PER_FULL_SWEEP = 12;
const NEVER_STARTED_MS = 5 * 60_000;

/** A terminated workflow runs no clean-up of its own, and its agents would spend on. This ends them. */
export async function reapForever(home: Home, env: Env, client: Client): Promise<never> {
  for (let sweep = 0; ; sweep++) {
    for (const record of unfinishedRecords(home)) {
      try {
        const status = record.status();
        if (!status || (status.phase === 'waiting' && sweep % SWEEPS_PER_FULL_SWEEP !== 0)) continue;
        if (status.phase === 'queued' && isStillToStart(home, status)) continue;
        const fate = await fateOf(client, status);
        if (fate) await abandon(loadContext(home, record.id, {}, env), fate);
      } catch (error) {
        console.warn(`${record.id} could not be looked after: ${error}`);
      }
    }
    await sleep(INTERVAL_MS);
  }
}

function isStillToStart(home: Home, { id, parent }: Status): boolean {
  return isPosted(home, id) || (!!parent && new RunRecord(home, parent).status()?.phase !== 'finished');
}

async function fateOf(client: Client, { id, phase, startedAt }: Status): Promise<string | null> {
  try {
    const { name } = (await client.workflow.getHandle(id).describe()).status;
    return ['RUNNING', 'CONTINUED_AS_NEW', 'PAUSED'].includes(name)
      ? null
      : `Its workflow ended in Temporal as ${name}. Its work is kept.`;
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    // A run that has begun and is unknown here belongs to another server. `improve cancel` closes it.
    return phase === 'queued' && Date.now() - Date.parse(startedAt) > NEVER_STARTED_MS
      ? 'Its workflow was never started.'
      : null;
  }
}
