import { CancellationScope, getExternalWorkflowHandle } from '@temporalio/workflow';
import type { Ended, Started } from '../../src/features/land/children.js';
import type { Status } from '../../src/model/status/common.js';
import { sumUsage, tokensSpent } from '../../src/model/usage.js';
import type { Session } from '../session.js';

export type Result = { id: string } | { failure: string; next: string | null };

/** Starts other work with what is left of the budget, and waits for it. A cancellation is passed on. */
export async function runChild<S extends Status>(
  session: Session<S>,
  start: (budget: number | null) => Promise<Started>,
  wait: (id: string) => Promise<Ended>,
): Promise<Result> {
  const { budget, usage } = session.status;
  const started = await CancellationScope.nonCancellable(() => start(budget && budget - tokensSpent(usage)));
  if ('refusal' in started) return { failure: started.refusal, next: null };
  try {
    const ended = await wait(started.id);
    session.note({ usage: sumUsage([usage, ended.usage]) });
    return ended.succeeded ? started : { failure: `${started.id}: ${ended.detail ?? ended.reason}`, next: ended.next };
  } catch (error) {
    // It may have ended just now.
    await CancellationScope.nonCancellable(() => getExternalWorkflowHandle(started.id).cancel()).catch(() => {});
    throw error;
  }
}
