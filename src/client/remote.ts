// Runs whose records are on other hosts of a cluster.
import { WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import { Refusal, rootMessage } from '../errors.js';
import { newStatus, type Status } from '../run/status.js';
import type { Context } from './context.js';
import { byPrefix, type View } from './status.js';
import { temporalOf } from './temporal.js';

const QUERY_DEADLINE_MS = 5000;
const AWAY_AFTER_MS = 5000;
const MAX_LISTED = 100;
const ACTIVITY_SCHEDULED = 1;

export async function remoteStatus(context: Context, id: string): Promise<Status | null> {
  const exact = await ask(context, id);
  if (exact) return exact;
  const match = byPrefix(await recentWorkflows(context), id);
  return match ? ask(context, match.id) : null;
}

export async function remoteStatuses(context: Context, local: Status[]): Promise<Status[]> {
  const known = new Set(local.map(({ id }) => id));
  // The local records are worth showing even while the cluster is down.
  const recent = await recentWorkflows(context).catch((error: Error) => {
    context.say(error.message);
    return [];
  });
  const statuses = await Promise.all(
    recent.filter(({ id }) => !known.has(id)).map(({ id }) => ask(context, id).catch(() => null)),
  );
  return statuses.filter((status) => status !== null);
}

async function recentWorkflows(context: Context): Promise<{ id: string }[]> {
  const { client, taskQueue } = await temporalOf(context);
  const ids = new Set<string>();
  for await (const { workflowId } of client.workflow.list({ query: `TaskQueue = ${JSON.stringify(taskQueue)}` })) {
    if (ids.add(workflowId).size >= MAX_LISTED) break;
  }
  return [...ids].map((id) => ({ id }));
}

async function ask(context: Context, id: string): Promise<Status | null> {
  const { client } = await temporalOf(context);
  const handle = client.workflow.getHandle(id);
  const description = await handle.describe().catch((error) => {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  });
  if (!description) return null;
  const state = description.status.name;
  if (state === 'COMPLETED') return (await handle.result()) as Status;

  const answered = await client
    .withDeadline(Date.now() + QUERY_DEADLINE_MS, () => handle.query<Status>('status'))
    .catch(() => null);
  if (!answered && state === 'FAILED') await handle.result().catch(refuse);
  const startedAt = description.startTime.toISOString();
  const status =
    answered ?? newStatus({ kind: 'pending', id, title: id, repository: '', host: 'no host yet', startedAt });
  if (state !== 'RUNNING' && status.phase !== 'finished') {
    return {
      ...status,
      phase: 'finished',
      outcome: 'CANCELLED',
      reason: 'cancelled',
      detail: `Its workflow is ${state}.`,
      moves: [],
      next: null,
    };
  }

  const neglected = description.raw.pendingActivities?.some(
    (activity) =>
      activity.state === ACTIVITY_SCHEDULED &&
      Date.now() - Number(activity.scheduledTime?.seconds) * 1000 > AWAY_AFTER_MS,
  );
  const unserved = !answered && Date.now() - description.startTime.getTime() > AWAY_AFTER_MS;
  const away = answered
    ? `Its host ${status.host} is away. The run goes on when that worker is back.`
    : 'No worker answers for it.';
  const view: View = { ...status, live: [], stalled: neglected || unserved ? away : null };
  return view;
}

function refuse(error: unknown): never {
  throw error instanceof WorkflowFailedError ? new Refusal('refused', rootMessage(error)) : error;
}
