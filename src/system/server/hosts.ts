import type { Client } from '@temporalio/client';

/** A worker polls at least once a minute, and Temporal goes on listing a dead one. */
const FRESH_MS = 70_000;

/** The installations whose workers have lately polled the shared queue. */
export async function pollingHosts(client: Client, taskQueue: string): Promise<string[]> {
  const { namespace } = client.options;
  const { pollers } = await client.workflowService.describeTaskQueue({ namespace, taskQueue: { name: taskQueue } });
  const fresh = pollers.filter(({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds) * 1000 < FRESH_MS);
  return [...new Set(fresh.flatMap(({ identity }) => identity || []))];
}
