import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { Env } from '../src/base/programs.js';
import { loadContext } from '../src/engine/context.js';
import { removeUnusedCaches } from '../src/features/clean/space.js';
import { closeRecord } from '../src/features/execute/close.js';
import { isSettled, type Status } from '../src/model/status/common.js';
import { sleepBlocker } from '../src/system/process/keep-awake.js';
import { endOf } from '../src/system/server/workflows.js';
import type { Home } from '../src/system/store/home.js';
import { isPosted } from '../src/system/store/outbox.js';
import { RunRecord, unfinishedRecords } from '../src/system/store/records.js';

const INTERVAL_MS = 5000;
/** A waiting run has no processes, so there is less hurry. */
const SWEEPS_PER_FULL_SWEEP = 12;
const SWEEPS_AN_HOUR = 720;
const NEVER_STARTED_MS = 5 * 60_000;
const NEVER_STARTED = { detail: 'Its workflow was never started.' };

/** A terminated workflow runs no clean-up of its own, and its agents would spend on. This ends them. */
export async function reapForever(home: Home, env: Env, client: Client): Promise<never> {
  const keepAwake = sleepBlocker(env);
  for (let sweep = 0; ; sweep++) {
    const records = unfinishedRecords(home);
    keepAwake(records.some(isAtWork));
    if (sweep % SWEEPS_AN_HOUR === 0) await removeUnusedCaches(home).catch((error) => console.warn(String(error)));
    for (const record of records) {
      try {
        const status = record.status();
        if (!status || (status.phase === 'waiting' && sweep % SWEEPS_PER_FULL_SWEEP !== 0)) continue;
        const known = await endOf(client, status.id);
        record.noteLost(!known && status.phase !== 'queued');
        const end = known ?? (isNeverToStart(home, status) && NEVER_STARTED);
        if (!end || end === 'running') continue;
        if ('detail' in end) await cancelChildren(client, status, records);
        await closeRecord(loadContext(home, record.id, {}, env), end);
      } catch (error) {
        console.warn(`${record.id} could not be looked after: ${error}`);
      }
    }
    await sleep(INTERVAL_MS);
  }
}

/** Those that wait for a person spend nothing, and hold work that is paid for. */
async function cancelChildren(client: Client, { id }: Status, records: RunRecord[]): Promise<void> {
  const children = records.filter((record) => record.statusIfWhole()?.parent === id && isAtWork(record));
  // One may have just ended.
  await Promise.allSettled(children.map((child) => client.workflow.getHandle(child.id).cancel()));
}

function isAtWork(record: RunRecord): boolean {
  const status = record.statusIfWhole();
  // A pull request may be open for weeks.
  return !!status && !isSettled(status) && status.kind !== 'watch';
}

function isNeverToStart(home: Home, { id, phase, parent, startedAt }: Status): boolean {
  const starter = parent ? new RunRecord(home, parent).status() : null;
  const isExpected =
    isPosted(home, id) || (!!parent && starter?.phase !== 'finished' && starter?.reason !== 'workflow_lost');
  // The workflow that is to start it may have been waiting for this worker.
  const waitedMs = Math.min(Date.now() - Date.parse(startedAt), process.uptime() * 1000);
  return phase === 'queued' && !isExpected && waitedMs > NEVER_STARTED_MS;
}
