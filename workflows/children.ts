import {
  type ChildWorkflowHandle,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  startChild,
  type Workflow,
  workflowInfo,
} from '@temporalio/workflow';
import type { Recorded } from '../src/model/inputs.js';
import { WORKFLOW_TASK_TIMEOUT } from '../src/model/inputs.js';
import { childWaitsSignal } from '../src/model/messages.js';
import type { Status } from '../src/model/status/common.js';
import { summaryOf } from '../src/model/web-ui-text.js';
import { hasPatch } from './patches.js';

/** Starts work whose record is on the parent's host. Null if it has been started already. */
export function startRecorded(
  parent: Status,
  type: string,
  { id, title = id }: Recorded,
  plan?: string,
): Promise<ChildWorkflowHandle<Workflow> | null> {
  const { repository, host } = parent;
  return startChild(type, {
    workflowId: id,
    args: [{ repository, host, plan }],
    staticSummary: summaryOf(title),
    staticDetails: `${plan ? `${summaryOf(plan)}, in` : 'Started by'} the ${parent.kind} ${summaryOf(parent.id)}`,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    // Work that waits for a person lives on after its parent, and after the parent's continue-as-new.
    parentClosePolicy: ParentClosePolicy.ABANDON,
  }).catch((error: Error) => {
    if (error.name !== 'WorkflowExecutionAlreadyStartedError') throw error;
    return null;
  });
}

/** So that a landing need not wait with its resolution. */
export async function tellParent(): Promise<void> {
  const { parent, workflowId } = workflowInfo();
  if (!parent || !hasPatch('own-children')) return;
  // The parent may have ended.
  await getExternalWorkflowHandle(parent.workflowId)
    .signal(childWaitsSignal, workflowId)
    .catch(() => {});
}
