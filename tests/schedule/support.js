import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { firingTime } from '../../dist/src/features/schedule/view.js';
import { eventually } from '../support/lab.js';

/** Half a year from today, so that only a trigger fires it. */
export const FAR_OFF = `0 3 1 ${((new Date().getMonth() + 6) % 12) + 1} *`;

export const EXPIRED_SIGN_IN = {
  http: [401, { error: { message: 'Your key has expired.', code: 'invalid_api_key' } }],
};

/** A plan that is done once N.txt has something in it. */
export function planFile(lab, id, options) {
  return lab.plan({ id, scope: [`${id}.txt`], done: [`\`test -s ${id}.txt\` exits 0`], ...options });
}

export async function viewOf(improve, wanted) {
  return (await improve.schedules()).find(({ name }) => name === wanted);
}

/** Triggers it, and returns its view once the firing has a record or has failed. */
export async function fire(improve, name) {
  const { last } = await viewOf(improve, name);
  // A firing is named for its second.
  await eventually('the next second', () => !last || Date.now() >= firingTime(last, name).getTime() + 1000);
  await improve.changeSchedule(name, 'trigger');
  return eventually('the firing', async () => {
    const view = await viewOf(improve, name);
    return view.last !== last && (view.summary || view.failure) && view;
  });
}

/** The batch of one whole night. */
export async function runNight(improve, name) {
  const { last, failure } = await fire(improve, name);
  assert.equal(failure, null);
  return improve.follow(last, { signal: AbortSignal.timeout(180_000) });
}

/** A server on loopback, which answers with the status that `answer` gives for a request's body. */
export async function listen(t, answer) {
  const server = createServer(async (request, response) => response.writeHead(answer(await text(request))).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `localhost:${server.address().port}`;
}
