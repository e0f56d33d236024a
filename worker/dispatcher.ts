import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isGrpcServiceError } from '@temporalio/client';
import { Refusal, rootMessage } from '../src/base/errors.js';
import type { Env } from '../src/base/programs.js';
import { safeText } from '../src/base/safe-text.js';
import { loadContext } from '../src/engine/context.js';
import { closeRecord } from '../src/features/execute/close.js';
import { traitsOf } from '../src/model/commands.js';
import { WORKFLOW_TYPES, type WorkInput } from '../src/model/inputs.js';
import type { Status } from '../src/model/status/common.js';
import { isRun } from '../src/model/status/run.js';
import { startWorkflow } from '../src/system/server/workflows.js';
import type { Home } from '../src/system/store/home.js';
import { noteStartFailure, outboxFolder, posted, unpost } from '../src/system/store/outbox.js';
import type { RunRecord } from '../src/system/store/records.js';

/** In case a start fails, or the file system sends no events. */
const SWEEP_MS = 2000;
const MAX_REFUSALS = 3;
/** gRPC's codes for a server that is slow, busy or away. Those pass, so they are tried for ever. */
const PASSING_FAULTS = [4, 8, 14];

/** Starts the workflows that this home's commands post. Starting one twice is harmless. */
export function dispatchForever(home: Home, env: Env, temporal: { client: Client; taskQueue: string }): void {
  const starting = new Set<string>();

  const start = async (record: RunRecord): Promise<void> => {
    for (let refusals = 0; ; await sleep(SWEEP_MS)) {
      const status = record.status();
      if (status?.phase !== 'queued' || status.kind === 'pending') return;
      try {
        const type = isRun(status) ? traitsOf(status).workflow : WORKFLOW_TYPES[status.kind];
        return await startWorkflow(temporal, { ...status, type, input: inputOf(status) });
      } catch (error) {
        const cause = `Temporal does not start it: ${safeText({ env }, rootMessage(error), 400)}`;
        noteStartFailure(record, cause);
        if (isPassing(error) || ++refusals < MAX_REFUSALS) continue;
        const detail = `${cause}. Nothing was spent. To find the cause, run: improve doctor`;
        return closeRecord(loadContext(home, status.id, {}, env), { detail });
      }
    }
  };

  const sweep = (): void => {
    for (const record of posted(home).filter(({ id }) => !starting.has(id))) {
      starting.add(record.id);
      start(record)
        // A damaged record says so itself to whoever asks for it, and is not tried again.
        .catch((error) => (error instanceof Refusal ? console.warn(error.message) : Promise.reject(error)))
        .then(() => unpost(home, record.id))
        .catch((error) => console.warn(`${record.id} could not be started: ${rootMessage(error)}`))
        .finally(() => starting.delete(record.id));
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

function inputOf(status: Status): WorkInput {
  return { repository: status.repository, host: status.host, ...(isRun(status) && { plan: status.plan.path }) };
}

function isPassing(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : undefined;
  return isGrpcServiceError(cause) && PASSING_FAULTS.includes(cause.code);
}
