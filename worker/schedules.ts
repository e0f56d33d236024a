import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { syncSchedules } from '../src/features/schedule/sync.js';
import type { Home } from '../src/system/store/home.js';
import { listSchedules, pendingRemovals } from '../src/system/store/schedules.js';

const INTERVAL_MS = 60_000;

/** Keeps what is noted of each schedule fresh, since that is all that a command has once the server is down. */
export async function syncSchedulesForever(home: Home, client: Client): Promise<never> {
  for (;;) {
    if (listSchedules(home).length || pendingRemovals(home).length) {
      await syncSchedules(home, client).catch((error) => console.warn(`The schedules could not be read: ${error}`));
    }
    await sleep(INTERVAL_MS);
  }
}
