// The worker's entry. Its arguments are the embedded server's address and access. Without them, it serves a cluster.

import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { packagePath } from '../src/base/package.js';
import { hostQueue } from '../src/model/inputs.js';
import type { SearchAttribute } from '../src/model/search-attributes.js';
import { keepSpareRunners } from '../src/system/process/spare-runners.js';
import { clusterSettings, embeddedSettings } from '../src/system/server/cluster.js';
import { identityWithVersion } from '../src/system/server/hosts.js';
import { noteServingBuild } from '../src/system/server/newest-build.js';
import { taskQueueOf } from '../src/system/server/target.js';
import { Home } from '../src/system/store/home.js';
import { dispatchForever } from './dispatcher.js';
import { prepareNamespace } from './namespace.js';
import { reapForever } from './reaper.js';
import { syncSchedulesForever } from './schedules.js';

const CONNECT_DEADLINE_MS = 8000;
const TEMPORAL_CLOUD = /\.(?:tmprl\.cloud|api\.temporal\.io)(?::\d+)?$/;

const { env } = process;
const home = new Home(env);
const [embeddedAddress, access] = process.argv.slice(2);
// A server that is not known to be closed is taken to be open to everyone.
const needsMark = !!embeddedAddress && access !== 'owner' && access !== 'open';
const { connection: options, namespace } = embeddedAddress ? embeddedSettings(embeddedAddress) : clusterSettings(env);
const taskQueue = taskQueueOf(env);

// Here and not in the supervisor, which may be an older build's after an upgrade in place.
noteServingBuild(home);
// Two, since the reviewers start at once.
keepSpareRunners(2);
const telemetryOptions = env.IMPROVE_METRICS
  ? { metrics: { prometheus: { bindAddress: env.IMPROVE_METRICS } } }
  : undefined;
Runtime.install({ logger: new DefaultLogger('WARN'), shutdownSignals: [], telemetryOptions });
const { connection, attributes } = await connect();
const isMetered = TEMPORAL_CLOUD.test(options.address ?? '');
const server = { searchable: attributes.length > 0, attributes, isMetered };
const { listHosts, describeServer, ...activities } = createActivities({ home, env, server, needsMark, log });
// Cancellation reaches an activity only with a heartbeat that is really sent. Where each is billed, it may take longer.
const common = {
  connection,
  namespace,
  identity: home.host(),
  maxHeartbeatThrottleInterval: isMetered ? '1m' : '1s',
} as const;

const workers = await Promise.all([
  Worker.create({
    ...common,
    taskQueue,
    activities: { listHosts, describeServer },
    workflowBundle: { codePath: packagePath('dist/worker/workflows.js') },
    maxCachedWorkflows: 40,
    maxConcurrentWorkflowTaskExecutions: 10,
    workflowThreadPoolSize: 1,
    // After a worker's death, its workflows go to the next one this soon.
    stickyQueueScheduleToStartTimeout: '1s',
  }),
  Worker.create({
    ...common,
    taskQueue: hostQueue(taskQueue, home.host()),
    identity: identityWithVersion(home.host()),
    activities,
    maxConcurrentActivityTaskExecutions: 1000,
  }),
]);

const client = new Client({ connection, namespace });
const running = workers.map((worker) => worker.run());
dispatchForever(home, env, { client, taskQueue });
void syncSchedulesForever(home, client);
process.send?.('ready');
try {
  await Promise.race([...running, reapForever(home, env, client)]);
} catch (error) {
  console.error(error);
}
// The supervisor starts a new one.
process.exit(1);

/** To the worker's log, and to the terminal of a supervisor in the foreground. */
function log(text: string): void {
  const line = `${new Date().toISOString()} ${text}`;
  console.log(line);
  process.send?.(line, undefined, undefined, () => {});
}

/** The embedded server starts at the same moment as its worker. */
async function connect(): Promise<{ connection: NativeConnection; attributes: SearchAttribute[] }> {
  for (const deadline = Date.now() + CONNECT_DEADLINE_MS; ; await sleep(50)) {
    try {
      const connection = await NativeConnection.connect(options);
      return { connection, attributes: await prepareNamespace(connection, namespace, !!embeddedAddress) };
    } catch (error) {
      if (Date.now() < deadline) continue;
      console.error(`Temporal at ${options.address} does not answer for namespace ${namespace}: ${error}`);
      process.exit(1);
    }
  }
}
