import { CancellationScope, condition, getExternalWorkflowHandle, setHandler } from '@temporalio/workflow';
import type { Ended, Started } from '../../src/features/land/children.js';
import type { Recorded } from '../../src/model/inputs.js';
import { childWaitsSignal } from '../../src/model/messages.js';
import type { Status } from '../../src/model/status/common.js';
import { sumUsage, tokensSpent } from '../../src/model/usage.js';
import { startRecorded } from '../children.js';
import { hasPatch } from '../patches.js';
import type { Session } from '../session.js';

export type Result = { id: string } | { failure: string; next: string | null };

export interface Child {
  type: string;
  /** Makes its record, with what is left of the budget. */
  admit: (budget: number | null) => Promise<Started>;
  /** Reads from its record how it has ended. */
  read: (id: string) => Promise<Ended>;
  /** Whether to go on without it once it waits for a person. */
  orWaits?: boolean;
}

/** Runs other work as a child, and waits for it. A cancellation is passed on. */
export async function runChild<S extends Status>(session: Session<S>, child: Child): Promise<Result> {
  const { budget, usage } = session.status;
  const started = await CancellationScope.nonCancellable(() => child.admit(budget && budget - tokensSpent(usage)));
  if ('refusal' in started) return { failure: started.refusal, next: null };
  try {
    if (hasPatch('own-children')) await startAndAwait(session.status, child, started);
    const ended = await child.read(started.id);
    session.note({ usage: sumUsage([usage, ended.usage]) });
    return ended.succeeded ? started : { failure: `${started.id}: ${ended.detail ?? ended.reason}`, next: ended.next };
  } catch (error) {
    // It may have ended just now.
    await CancellationScope.nonCancellable(() => getExternalWorkflowHandle(started.id).cancel()).catch(() => {});
    throw error;
  }
}

async function startAndAwait(parent: Status, { type, orWaits }: Child, recorded: Recorded): Promise<void> {
  let isSettled = false;
  const settle = (): void => {
    isSettled = true;
  };
  setHandler(childWaitsSignal, (id) => {
    if (orWaits && id === recorded.id) settle();
  });
  const handle = await CancellationScope.nonCancellable(() => startRecorded(parent, type, recorded));
  if (!handle) return;
  // One that fails or is cancelled has ended too.
  handle.result().then(settle, settle);
  await condition(() => isSettled);
}
