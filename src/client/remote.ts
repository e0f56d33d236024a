// Runs whose records are on other hosts of a cluster.
import {
  defaultPayloadConverter,
  QueryNotRegisteredError,
  type WorkflowExecutionDescription,
  WorkflowFailedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { Refusal, rootMessage } from '../base/errors.js';
import { statusQuery } from '../model/messages.js';
import { newStatus, type Status } from '../model/status/common.js';
import type { Caller } from './caller.js';
import { onlyOne } from './ids.js';
import type { View } from './status.js';
import { temporalOf, throughRestarts } from './temporal.js';

const QUERY_DEADLINE_MS = 5000;
const AWAY_AFTER_MS = 5000;
const MAX_LISTED = 100;
const ACTIVITY_SCHEDULED = 1;

export async function remoteStatus(caller: Caller, id: string): Promise<Status | null> {
  if (!id) return null;
  const exact = await ask(caller, id);
  if (exact) return exact;
  const match = onlyOne(
    (await recentWorkflows(caller, id)).filter((recent) => recent.id.startsWith(id)),
    id,
  );
  return match ? ask(caller, match.id) : null;
}

export async function remoteStatuses(caller: Caller, local: Status[]): Promise<Status[]> {
  const known = new Set(local.map(({ id }) => id));
  // The local records are worth showing even while the cluster is down.
  const recent = await recentWorkflows(caller).catch((error: Error) => {
    if (!local.length) throw error;
    caller.say(error.message);
    return [];
  });
  const statuses = await Promise.all(
    recent.filter(({ id }) => !known.has(id)).map(({ id }) => ask(caller, id).catch(() => null)),
  );
  return statuses.filter((status) => status !== null);
}

/** A workflow that was refused has failed, and is no run. */
async function recentWorkflows(caller: Caller, prefix?: string): Promise<{ id: string }[]> {
  const { client, taskQueue } = await temporalOf(caller);
  const conditions = [`TaskQueue = ${JSON.stringify(taskQueue)}`, 'ExecutionStatus != "Failed"'];
  if (prefix) conditions.push(`WorkflowId STARTS_WITH ${JSON.stringify(prefix)}`);
  const ids = new Set<string>();
  for await (const { workflowId } of client.workflow.list({ query: conditions.join(' AND ') })) {
    if (ids.add(workflowId).size >= MAX_LISTED) break;
  }
  return [...ids].map((id) => ({ id }));
}

async function ask(caller: Caller, id: string): Promise<Status | null> {
  const { client, taskQueue } = await temporalOf(caller);
  const handle = client.workflow.getHandle(id);
  const description = await throughRestarts(() => handle.describe()).catch((error) => {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  });
  if (description?.taskQueue !== taskQueue) return null;
  if (description.status.name === 'COMPLETED') return (await handle.result()) as Status;
  if (description.closeTime) return brokenOff(handle, description);

  const answer = await client
    .withDeadline(Date.now() + QUERY_DEADLINE_MS, () => handle.query(statusQuery))
    .catch((error) => (error instanceof QueryNotRegisteredError ? pending(description) : null));
  const status = answer ?? (await lastRecorded(handle)) ?? pending(description);
  const view: View = {
    ...status,
    agents: {},
    live: [],
    followedBy: null,
    stalled: answer && !isNeglected(description) ? null : whyStalled(status),
  };
  return view;
}

/** A workflow that was refused, cancelled or terminated has no result to read. */
async function brokenOff(handle: WorkflowHandle, description: WorkflowExecutionDescription): Promise<Status> {
  const state = description.status.name;
  const recorded = await lastRecorded(handle);
  if (recorded?.phase === 'finished') return recorded;
  if (!recorded && state === 'FAILED') await handle.result().catch(refuse);
  return {
    ...(recorded ?? pending(description)),
    phase: 'finished',
    outcome: 'CANCELLED',
    reason: 'cancelled',
    detail: `Its workflow ended in Temporal as ${state}.`,
    moves: [],
    next: null,
    retryAt: null,
  };
}

/** A Query needs a worker. History does not, and holds every status that was sent to the record. */
async function lastRecorded(handle: WorkflowHandle): Promise<Status | null> {
  const scheduled = (await handle.fetchHistory()).events?.map((event) => event.activityTaskScheduledEventAttributes);
  const payload = scheduled?.findLast((task) => task?.activityType?.name === 'recordStatus')?.input?.payloads?.[0];
  return payload ? defaultPayloadConverter.fromPayload<Status>(payload) : null;
}

/** Stands for a workflow that has not yet opened its record. */
function pending({ workflowId: id, startTime }: WorkflowExecutionDescription): Status {
  const startedAt = startTime.toISOString();
  return newStatus({ kind: 'pending', id, title: id, repository: '', host: 'no host yet', startedAt });
}

function isNeglected({ raw }: WorkflowExecutionDescription): boolean {
  return !!raw.pendingActivities?.some(
    ({ state, scheduledTime }) =>
      state === ACTIVITY_SCHEDULED && Date.now() - Number(scheduledTime?.seconds) * 1000 > AWAY_AFTER_MS,
  );
}

function whyStalled({ kind, host }: Status): string {
  return kind === 'pending'
    ? 'No worker has taken it yet. To start one, run "improve up" on a machine that has the repository.'
    : `Its host ${host} is away. The run continues when that worker is back.`;
}

function refuse(error: unknown): never {
  throw error instanceof WorkflowFailedError ? new Refusal('refused', rootMessage(error)) : error;
}
