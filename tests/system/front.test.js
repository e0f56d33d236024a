import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readlinkSync } from 'node:fs';
import { request } from 'node:http';
import { connect, createServer } from 'node:net';
import { test } from 'node:test';
import { execa } from 'execa';
import { findBubblewrap } from '../../dist/src/system/sandbox/bubblewrap.js';
import { userOfPeer } from '../../dist/src/system/server/peer.js';
import { eventually, openLab } from '../support/lab.js';
import { ON_LINUX } from '../support/needs.js';
import { cleanEnv } from '../support/scratch.js';

const WITH_NAMESPACES = { skip: !(await findBubblewrap(cleanEnv())) && 'needs namespaces' };
const AS_ROOT = { skip: process.getuid() !== 0 && 'needs root, to be another user' };
const HAS_IPV6 = await new Promise((resolve) => {
  const server = createServer().once('error', () => resolve(false));
  server.listen(0, '::1', () => server.close(() => resolve(true)));
});
const HOSTS = ['127.0.0.1', ...(HAS_IPV6 ? ['::ffff:127.0.0.1'] : [])];

async function statusOf(url, headers) {
  const [response] = await once(request(url, { headers, agent: false }).end(), 'response');
  return response.resume().statusCode;
}

/** Whether anything comes back to a program of this user. */
async function isAnswered(uid, host, port) {
  // Not Node, which may lie in a home folder that this user cannot enter.
  const script = `exec 3<>/dev/tcp/${host}/${port}; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; head -c 1 <&3 | wc -c`;
  const options = { uid, cwd: '/', extendEnv: false, env: { PATH: '/usr/bin:/bin' }, reject: false };
  return (await execa('bash', ['--norc', '-c', script], options)).stdout === '1';
}

test('the user at the other end is known only while they hold the connection', ON_LINUX, async (t) => {
  const server = createServer({ pauseOnConnect: true });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());

  for (const host of HOSTS) {
    const client = connect(server.address().port, host);
    const [accepted] = await once(server, 'connection');
    t.after(() => accepted.destroy());
    assert.equal(await userOfPeer(accepted), process.geteuid(), host);

    await once(client.destroy(), 'close');
    assert.equal(await userOfPeer(accepted), null, host);
  }
});

test('in its namespace, Temporal answers its owner alone', WITH_NAMESPACES, async (t) => {
  const lab = await openLab(t);
  const { address, ui, serverPid } = await lab.improve.up();

  assert.match(readFileSync(`/proc/${serverPid}/cmdline`, 'utf8'), /^[^\0]+\0server\0start-dev\0/);
  assert.notEqual(readlinkSync(`/proc/${serverPid}/ns/net`), readlinkSync('/proc/self/ns/net'));
  await t.test('and no other user', AS_ROOT, async () => {
    for (const { port } of [new URL(`http://${address}`), new URL(ui)]) {
      for (const host of HOSTS) {
        const answered = await Promise.all([0, 65534].map((uid) => isAnswered(uid, host, port)));
        assert.deepEqual(answered, [true, false], `${host} ${port}`);
      }
    }
  });
});

for (const namespaces of ['on', 'off']) {
  test(`the web UI answers no other site's page (namespaces ${namespaces})`, async (t) => {
    const lab = await openLab(t, { ownHome: namespaces === 'off', env: { IMPROVE_NAMESPACES: namespaces } });
    const { ui } = await lab.improve.up();
    const { port } = new URL(ui);
    // The UI starts before the server, and connects a second later.
    await eventually('the web UI', async () => (await statusOf(`${ui}/api/v1/namespaces`)) === 200);
    const requests = [
      [200, { host: `localhost:${port}` }],
      [200, { origin: ui, 'sec-fetch-site': 'same-origin' }],
      [200, { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }],
      [403, { host: `rebound.test:${port}` }],
      [403, { host: `localhost.rebound.test:${port}` }],
      [403, { origin: 'http://127.0.0.1:3000' }],
      [403, { origin: 'null' }],
      [403, { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' }],
      [403, { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' }],
    ];

    for (const [status, headers] of requests) {
      assert.equal(await statusOf(`${ui}/api/v1/namespaces`, headers), status, JSON.stringify(headers));
    }
    if (namespaces === 'off') await assertBrowsersRefuseItsOwnPorts(lab);
  });
}

/** Node's `fetch` refuses the same ports as a browser. */
async function assertBrowsersRefuseItsOwnPorts(lab) {
  const { serverPid } = await lab.improve.up();
  const { stdout } = await execa('ps', ['-ww', '-o', 'args=', '-p', String(serverPid)]);
  for (const flag of ['--ui-port', '--metrics-port']) {
    const [, port] = new RegExp(`${flag} (\\d+)`).exec(stdout);
    await assert.rejects(fetch(`http://127.0.0.1:${port}/`), ({ cause }) => cause.message === 'bad port');
  }
}
