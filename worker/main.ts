// The worker's entry. Its arguments are the embedded server's address and access. Without them, it serves a cluster.

import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { packagePath } from '../src/base/package.js';
import { hostQueue } from '../src/model/inputs.js';
import { keepSpareRunners } from '../src/system/process/spare-runners.js';
import { clusterSettings, embeddedSettings } from '../src/system/server/cluster.js';
import { noteServingBuild } from '../src/system/server/newest-build.js';
import { taskQueueOf } from '../src/system/server/target.js';
import { Home } from '../src/system/store/home.js';
import { dispatchForever } from './dispatcher.js';
import { prepareNamespace } from './namespace.js';
import { reapForever } from './reaper.js';

const CONNECT_DEADLINE_MS = 8000;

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
Runtime.install({ logger: new DefaultLogger('WARN'), shutdownSignals: [] });
const { connection, searchable } = await connect();
const { listHosts, ...activities } = createActivities({ home, env, searchable, needsMark });
// Cancellation reaches an activity only with a heartbeat that is really sent.
const common = { connection, namespace, identity: home.host(), maxHeartbeatThrottleInterval: '1s' } as const;

const workers = await Promise.all([
  Worker.create({
    ...common,
    taskQueue,
    activities: { listHosts },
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
    activities,
    maxConcurrentActivityTaskExecutions: 1000,
  }),
]);

const client = new Client({ connection, namespace });
const running = workers.map((worker) => worker.run());
dispatchForever(home, env, { client, taskQueue });
process.send?.('ready');
try {
  await Promise.race([...running, reapForever(home, env, client)]);
} catch (error) {
  console.error(error);
}
// The supervisor starts a new one.
process.exit(1);

/** The embedded server starts at the same moment as its worker. */
async function connect(): Promise<{ connection: NativeConnection; searchable: boolean }> {
  for (const deadline = Date.now() + CONNECT_DEADLINE_MS; ; await sleep(50)) {
    try {
      const connection = await NativeConnection.connect(options);
      return { connection, searchable: await prepareNamespace(connection, namespace, !!embeddedAddress) };
    } catch (error) {
      if (Date.now() < deadline) continue;
      console.error(`Temporal at ${options.address} does not answer for namespace ${namespace}: ${error}`);
      process.exit(1);
    }
  }
}
