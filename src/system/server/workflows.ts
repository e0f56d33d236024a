import { type Client, WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { rootMessage } from '../../base/errors.js';
import { oneLine } from '../../base/text/plain.js';
import { WORKFLOW_TASK_TIMEOUT, type WorkInput } from '../../model/inputs.js';
import type { Status } from '../../model/status/common.js';
import { summaryOf } from '../../model/web-ui-text.js';

export interface WorkflowStart {
  type: string;
  id: string;
  title: string;
  input: WorkInput;
}

/** Starts a workflow unless it has been started. With `reuseId` it may follow a closed one of the same id. */
export async function startWorkflow(
  { client, taskQueue }: { client: Client; taskQueue: string },
  { type, id, title, input }: WorkflowStart,
  { reuseId = false } = {},
): Promise<void> {
  try {
    await client.workflow.start(type, {
      taskQueue,
      workflowId: id,
      args: [input],
      workflowIdConflictPolicy: 'USE_EXISTING',
      workflowIdReusePolicy: reuseId ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE',
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
      staticSummary: summaryOf(title),
      staticDetails: summaryOf(`In ${input.repository}${input.host ? `, on ${input.host}` : ''}`, 1000),
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}

/** How a workflow ended, or null if Temporal does not know it. */
export async function endOf(
  client: Client,
  id: string,
): Promise<'running' | { result: Status } | { detail: string } | null> {
  const handle = client.workflow.getHandle(id);
  try {
    const { name } = (await handle.describe()).status;
    if (['RUNNING', 'CONTINUED_AS_NEW', 'PAUSED'].includes(name)) return 'running';
    if (name === 'COMPLETED') return { result: await handle.result() };
    const cause = name === 'FAILED' ? ` (${oneLine(await handle.result().catch(rootMessage), 600)})` : '';
    return { detail: `Its workflow ended in Temporal as ${name}${cause}. Its work is kept.` };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  }
}

/** Returns once it has ended, or at once if Temporal does not know it. */
export async function cancelAndAwait(client: Client, id: string, signal: AbortSignal): Promise<void> {
  const handle = client.workflow.getHandle(id);
  // A workflow that was cancelled has no result.
  await client.withAbortSignal(signal, () => handle.cancel().then(() => handle.result())).catch(() => {});
  signal.throwIfAborted();
}
