import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http2 from 'node:http2';
import { join } from 'node:path';
import { test } from 'node:test';
import { Client, Connection } from '@temporalio/client';
import { clusterSettings } from '../../dist/src/system/server/cluster.js';
import { assertFields, eventually } from '../support/lab.js';
import { NAMESPACE, openCluster, patiently } from './support.js';

const KEY = 'the-teams-api-key';
const KEYWORD = 2;
const PERMISSION_DENIED = 7;
const UNAUTHENTICATED = 16;
const SERVER_NAME = 'temporal.test';

test('TLS, a client certificate and an API key reach the connection, from a profile or from variables', async (t) => {
  const { lab, address, machine } = await openCluster(t);
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(lab.root, name));
  const names = ['-subj', `/CN=${SERVER_NAME}`, '-addext', `subjectAltName=DNS:${SERVER_NAME}`];
  const [authority, authorityKey] = ['ca.pem', 'ca-key.pem'].map((name) => join(lab.root, name));
  certify(authority, authorityKey, '-subj', '/CN=Test authority');
  certify(cert, key, ...names, '-addext', 'basicConstraints=CA:FALSE', '-CA', authority, '-CAkey', authorityKey);
  const front = await startFront(t, address, { cert, key, authority });
  const profiles = lab.write(
    join(lab.root, 'temporal.toml'),
    `[profile.work]\naddress = "${front.address}"\nnamespace = "${NAMESPACE}"\napi_key = "${KEY}"\n` +
      `[profile.work.tls]\nserver_name = "${SERVER_NAME}"\nserver_ca_cert_path = "${authority}"\n` +
      `client_cert_path = "${cert}"\nclient_key_path = "${key}"\n`,
  );
  const worker = machine('worker', { TEMPORAL_CONFIG_FILE: profiles, TEMPORAL_PROFILE: 'work' });
  const client = machine('client', {
    TEMPORAL_ADDRESS: front.address,
    TEMPORAL_NAMESPACE: NAMESPACE,
    TEMPORAL_API_KEY: KEY,
    TEMPORAL_TLS_SERVER_NAME: SERVER_NAME,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
  });
  lab.plan();
  // A managed cluster leaves search attributes to its administrator, who has added only some.
  const connection = await Connection.connect({ address });
  t.after(() => connection.close());
  const searchAttributes = { ImprovePhase: KEYWORD, ImproveOutcome: KEYWORD };
  await connection.operatorService.addSearchAttributes({ namespace: NAMESPACE, searchAttributes });
  await worker.improve.up();

  const { id } = await client.improve.execute({ plans: ['001'] });

  assertFields(await client.improve.follow(id, patiently()), { outcome: 'APPROVE', host: worker.home.host() });
  for (const call of ['StartWorkflowExecution', 'PollActivityTaskQueue']) assert.ok(front.passed.has(call), call);
  assert.deepEqual([...front.refused], []);
  const { workflow } = new Client({ connection, namespace: NAMESPACE });
  await eventually('its search attribute', async () => (await workflow.count('ImproveOutcome="APPROVE"')).count);
  assert.match(lab.read(worker.home.path('server', 'worker.log')), /Add these search attributes.*ImproveNeedsYou/);

  const { code, stderr } = await client.cli(['status', id], { env: { TEMPORAL_API_KEY: 'a-key-that-expired' } });
  assert.equal(code, 2);
  assert.match(stderr, /UNAUTHENTICATED/);

  const broken = lab.write(join(lab.root, 'broken.toml'), `[profile.default]\napi_key = ${KEY}\n`);
  for (const [env, message] of [
    [{ TEMPORAL_CONFIG_FILE: profiles, TEMPORAL_PROFILE: 'play' }, /Profile 'play' not found/],
    [{ TEMPORAL_CONFIG_FILE: join(lab.root, 'none.toml') }, /there is no file/],
    [{ TEMPORAL_TLS_CLIENT_CERT_PATH: 'cert.pem' }, /must be an absolute path/],
    [{ TEMPORAL_CONFIG_FILE: broken }, new RegExp(`^(?!.*${KEY}).*Invalid TOML`, 's')],
  ]) {
    assert.throws(() => clusterSettings(env), { name: 'Refusal', message });
  }
});

function certify(cert, key, ...options) {
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', '-out', cert, '-keyout', key];
  execFileSync('openssl', [...request, ...options], { stdio: 'pipe' });
}

/** What a managed cluster has in front of it: mutual TLS, a check of the key, and no administration. */
async function startFront(t, behind, files) {
  const [cert, key, ca] = [files.cert, files.key, files.authority].map((file) => readFileSync(file));
  const server = http2.createSecureServer({ cert, key, ca, requestCert: true });
  const upstream = http2.connect(`http://${behind}`).on('error', () => {});
  const [passed, refused] = [new Set(), new Set()];
  server.on('stream', (stream, headers) => {
    const isAllowed = headers.authorization === `Bearer ${KEY}`;
    (isAllowed ? passed : refused).add(headers[':path'].split('/').at(-1));
    stream.on('error', () => {});
    const refuse = (code) =>
      stream.respond({ 'content-type': 'application/grpc', 'grpc-status': code }, { endStream: true });
    if (!isAllowed) return refuse(UNAUTHENTICATED);
    if (headers[':path'].includes('OperatorService')) return refuse(PERMISSION_DENIED);
    if (upstream.closed || upstream.destroyed) return stream.close();
    relay(stream, upstream.request({ ...headers, ':scheme': 'http' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    upstream.destroy();
    server.close();
  });
  return { address: `127.0.0.1:${server.address().port}`, passed, refused };
}

function relay(stream, call) {
  let trailers = {};
  stream.on('wantTrailers', () => stream.sendTrailers(trailers)).on('close', () => call.close());
  call
    .on('error', () => stream.close())
    .on('trailers', (received) => {
      trailers = received;
    });
  call.on('response', (headers) => {
    if (stream.destroyed || stream.closed) return;
    if ('grpc-status' in headers) return stream.respond(headers, { endStream: true });
    stream.respond(headers, { waitForTrailers: true });
    call.pipe(stream);
  });
  stream.pipe(call);
}
