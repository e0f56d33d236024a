import type { Client } from '@temporalio/client';
import { buildInfo } from '../../base/package.js';
import { hostQueue } from '../../model/inputs.js';

/** A worker polls at least once a minute, and Temporal goes on listing a dead one. */
const FRESH_MS = 70_000;
const ACTIVITIES = 2;

/** The installations whose workers have lately polled the shared queue. */
export async function pollingHosts(client: Client, taskQueue: string): Promise<string[]> {
  const { namespace } = client.options;
  const { pollers } = await client.workflowService.describeTaskQueue({ namespace, taskQueue: { name: taskQueue } });
  const fresh = pollers.filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < FRESH_MS);
  return [...new Set(fresh.flatMap(({ identity }) => identity || []))];
}

/** A host's own queue is polled under this name, which is how other hosts learn its version. */
export function identityWithVersion(host: string): string {
  return `${host} ${buildInfo().version}`;
}

/** Null for a release that did not say. */
export async function versionOf(client: Client, taskQueue: string, host: string): Promise<string | null> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: hostQueue(taskQueue, host) },
    taskQueueType: ACTIVITIES,
  });
  const [latest] = pollers.toSorted((a, b) => Number(b.lastAccessTime?.seconds) - Number(a.lastAccessTime?.seconds));
  return latest?.identity?.split(' ')[1] ?? null;
}
