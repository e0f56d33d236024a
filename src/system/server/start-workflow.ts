import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { markdownText } from '../../base/text/markdown.js';
import { oneLine } from '../../base/text/plain.js';
import { WORKFLOW_TASK_TIMEOUT } from '../../model/inputs.js';
import type { WorkflowStart } from '../store/outbox.js';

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
      staticSummary: markdownText(oneLine(title, 120)),
      staticDetails: markdownText(`In ${input.repository}${input.host ? `, on ${input.host}` : ''}`),
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}
