import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { isServing, readState } from '../../dist/src/system/server/state.js';
import { Home } from '../../dist/src/system/store/home.js';
import { PROJECT } from './scratch.js';

const FOLDER = join(PROJECT, 'tests/histories');

export function savedHistories() {
  return readdirSync(FOLDER).map((name) => ({ name, ...JSON.parse(gunzipSync(readFileSync(join(FOLDER, name)))) }));
}

/** With SAVE_HISTORIES set, saves each history on this home's server whose path through its workflow has not been saved. None is ever replaced. */
export async function saveHistoriesIfAsked(home) {
  const state = process.env.SAVE_HISTORIES && readState(new Home({ IMPROVE_HOME: home }));
  if (!state?.embedded || !isServing(state)) return;
  const [{ Client, Connection }, { historyToJSON }] = await Promise.all([
    import('@temporalio/client'),
    import('@temporalio/common/lib/proto-utils'),
  ]);
  const connection = await Connection.connect({ address: state.address });
  const client = new Client({ connection });
  mkdirSync(FOLDER, { recursive: true });
  for await (const { workflowId, runId, type, taskQueue } of client.workflow.list()) {
    if (taskQueue !== 'improve') continue;
    const history = JSON.parse(historyToJSON(await client.workflow.getHandle(workflowId, runId).fetchHistory()));
    const file = join(FOLDER, `${type}-${pathOf(history)}.json.gz`);
    if (!existsSync(file))
      writeFileSync(file, gzipSync(JSON.stringify({ workflowId, history }, anonymise), { level: 9 }));
  }
  await connection.close();
}

/** Two histories took one path if they have the same kinds of event, activities, moves and reasons. */
function pathOf({ events }) {
  const marks = events.flatMap(({ eventType, activityTaskScheduledEventAttributes: activity, ...event }) => {
    const move = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest.input.name;
    const status =
      activity?.activityType.name === 'recordStatus' &&
      JSON.parse(Buffer.from(activity.input.payloads[0].data, 'base64'));
    return [
      eventType,
      move,
      activity?.activityType.name,
      status && `${status.phase} ${status.outcome} ${status.reason}`,
    ];
  });
  const steady = marks.filter((mark) => mark && !/WORKFLOW_?TASK/i.test(mark));
  return createHash('sha256')
    .update([...new Set(steady)].sort().join())
    .digest('hex')
    .slice(0, 8);
}

function anonymise(key, value) {
  if (typeof value !== 'string') return value;
  const scrub = (text) =>
    text
      .replaceAll(realpathSync(join(PROJECT, 'node_modules')), '/improve/node_modules')
      .replaceAll(PROJECT, '/improve/')
      .replaceAll(homedir(), '/home/user')
      .replaceAll(`@${hostname()}`, '@host')
      .replaceAll(`${hostname()}-`, 'host-');
  return key === 'data' ? Buffer.from(scrub(Buffer.from(value, 'base64').toString())).toString('base64') : scrub(value);
}
