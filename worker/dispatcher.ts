import { watch } from 'node:fs';
import type { Client } from '@temporalio/client';
import { rootMessage } from '../src/base/errors.js';
import { startWorkflow } from '../src/system/server/start-workflow.js';
import type { Home } from '../src/system/store/home.js';
import { markStarted, outboxFolder, posted } from '../src/system/store/outbox.js';
import { RunRecord } from '../src/system/store/records.js';

/** In case a start fails, or the file system sends no events. */
const SWEEP_MS = 2000;

/** Starts the workflows that this home's commands post. Starting one twice is harmless. */
export function dispatchForever(home: Home, temporal: { client: Client; taskQueue: string }): void {
  const starting = new Set<string>();
  const sweep = (): void => {
    for (const start of posted(home).filter(({ id }) => !starting.has(id))) {
      starting.add(start.id);
      const isWanted = new RunRecord(home, start.id).status()?.phase === 'queued';
      Promise.resolve(isWanted && startWorkflow(temporal, start))
        .then(() => markStarted(home, start.id))
        .catch((error) => console.warn(`${start.id} could not be started: ${rootMessage(error)}`))
        .finally(() => starting.delete(start.id));
    }
  };
  try {
    watch(outboxFolder(home), sweep);
  } catch (error) {
    console.warn(`New work will be noticed late: ${error}`);
  }
  setInterval(sweep, SWEEP_MS);
  sweep();
}
