import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { isLoopback } from '../base/environment.js';
import { messageOf, Refusal, rootMessage } from '../base/errors.js';
import { oneLine } from '../base/text/plain.js';
import { isAlive } from '../system/process/identity.js';
import { ensureUp } from '../system/server/control.js';
import { pollingHosts } from '../system/server/hosts.js';
import { readState } from '../system/server/state.js';
import { taskQueueOf, usesCluster } from '../system/server/target.js';
import type { Caller, Temporal } from './caller.js';

const GRPC_NOT_FOUND = 5;
const GRPC_UNAVAILABLE = 14;

/** The connection to the embedded server, which this starts if need be, or to the user's cluster. */
export async function temporalOf(caller: Caller): Promise<Temporal> {
  const { home, env, say } = caller;
  // Asked every time, since a long-lived caller may outlast a crash or a `down`.
  const state = usesCluster(home, env) ? null : await ensureUp(home, env, say);
  const known = await caller.temporal?.catch(() => undefined);
  if (known && (!state || known.address === state.address)) return known;
  await known?.client.connection.close();

  caller.temporal = (async () => {
    const { address, namespace, connection } = state
      ? { ...state, connection: { address: state.address } }
      : (await import('../system/server/cluster.js')).clusterSettings(env);
    // The embedded server is known to be there, however busy the machine is.
    const connectTimeout = state ? '1 minute' : '5 seconds';
    const channelArgs = isLoopback(address) ? { 'grpc.enable_http_proxy': 0 } : {};
    const connected = await Connection.connect({ ...connection, connectTimeout, channelArgs }).catch((error) => {
      throw new Refusal(
        'no_server',
        `Temporal at ${address} does not answer (${oneLine(rootMessage(error))}). To find the cause, run: improve doctor`,
      );
    });
    if (!state) await requireNamespace(connected, address, namespace);
    const client = new Client({ connection: connected, namespace });
    return {
      client,
      address,
      namespace,
      taskQueue: state?.taskQueue ?? taskQueueOf(env),
      ui: state ? state.ui : (env.IMPROVE_UI_URL ?? null),
    };
  })();
  return caller.temporal;
}

/** Like `temporalOf`, for work that this home's own worker must do. */
export async function withOwnWorker(caller: Caller): Promise<Temporal> {
  const temporal = await temporalOf(caller);
  if (usesCluster(caller.home, caller.env)) await ensureUp(caller.home, caller.env, caller.say);
  return temporal;
}

/** Whether this is a cluster's client with no worker of its own, while other machines have one. */
export async function isRemoteClient(caller: Caller): Promise<boolean> {
  if (!usesCluster(caller.home, caller.env) || isAlive(readState(caller.home)?.supervisor)) return false;
  const { client, taskQueue } = await temporalOf(caller);
  return (await pollingHosts(client, taskQueue)).some((host) => host !== caller.home.host());
}

/** Repeats a call that is safe to repeat, while the supervisor brings the server back. */
export async function throughRestarts<T>(call: () => Promise<T>, tries = 3): Promise<T> {
  try {
    return await call();
  } catch (error) {
    const cause = error instanceof Error ? error.cause : undefined;
    if (tries > 1 && isGrpcServiceError(cause) && cause.code === GRPC_UNAVAILABLE)
      return throughRestarts(call, tries - 1);
    throw error;
  }
}

async function requireNamespace(connection: Connection, address: string, namespace: string): Promise<void> {
  try {
    await connection.workflowService.describeNamespace({ namespace });
  } catch (error) {
    await connection.close();
    throw new Refusal(
      'no_server',
      isGrpcServiceError(error) && error.code === GRPC_NOT_FOUND
        ? `Temporal at ${address} has no namespace ${namespace}. Create it, or correct TEMPORAL_NAMESPACE.`
        : `Temporal at ${address} refuses the namespace ${namespace} (${oneLine(messageOf(error))}). Check the API key.`,
    );
  }
}
