import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { freePort, isListening } from '../../dist/src/system/process/ports.js';
import { assertFields, eventually, openLab } from '../support/lab.js';
import { needs } from '../support/needs.js';
import { PLAN } from '../support/plays.js';
import { PROJECT } from '../support/scratch.js';
import { NAMESPACE, openCluster, patiently } from './support.js';

const SECRET = 'made-up-secret-for-the-gateway';
const PORTS = [30_000, 32_000];

test('in the Compose stack, only the gateway leads to Temporal', needs('docker-compose'), async () => {
  const config = (env) =>
    execa('docker-compose', ['config', '--format', 'json'], {
      cwd: PROJECT,
      extendEnv: false,
      env: { PATH: process.env.PATH, IMPROVE_REPOSITORY: '/srv/shop', ...env },
    });

  const { services, networks } = JSON.parse((await config({ IMPROVE_COMPOSE_SECRET: SECRET })).stdout);

  const names = (test) => Object.keys(services).filter((name) => test(services[name]));
  assert.deepEqual(
    names(({ ports }) => ports),
    ['gateway'],
  );
  assert.deepEqual(
    names((service) => 'default' in service.networks),
    ['gateway', 'worker'],
  );
  assert.deepEqual(Object.keys(services.worker.networks), ['default']);
  assert.equal(networks.private.internal, true);
  assert.equal(services.ui.environment.TEMPORAL_CSRF_COOKIE_INSECURE, 'true');
  await assert.rejects(config({ IMPROVE_COMPOSE_SECRET: '' }), /IMPROVE_COMPOSE_SECRET/);
});

test("the worker's image is not built for root", async () => {
  const [, check] = /^RUN (test "\$\{WORKER_UID\}"(?:.*\\\n)*.*)/m.exec(
    readFileSync(join(PROJECT, 'Dockerfile'), 'utf8'),
  );
  const build = (WORKER_UID) => execa('sh', ['-c', check], { env: { WORKER_UID } });

  await assert.rejects(build('0'), { stderr: /Root has no sandbox/ });
  await build('1000');
});

test('the gateway answers only with the secret, and a plan runs through it', needs('caddy'), async (t) => {
  const { lab, address, machine } = await openCluster(t);
  const { ui } = await (await openLab(t)).improve.up();
  const grpcPort = await freePort(PORTS);
  const uiPort = await freePort(PORTS, { taken: [grpcPort] });
  const deployed = (name) => readFileSync(join(PROJECT, 'deploy', name), 'utf8');
  const onLoopback = deployed('Caddyfile')
    .replace('admin off', 'admin off\n\tdefault_bind 127.0.0.1')
    .replace('temporal:7233', address)
    .replace('ui:8080', new URL(ui).host)
    .replace(':7233 {', `:${grpcPort} {`)
    .replace(':8233 {', `:${uiPort} {`);
  lab.write('../gateway/Caddyfile', onLoopback);
  const gateway = execa('sh', [lab.write('../gateway/gateway.sh', deployed('gateway.sh'))], {
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: lab.root, IMPROVE_COMPOSE_SECRET: SECRET },
    reject: false,
  });
  t.after(() => gateway.kill('SIGKILL'));
  await eventually('the gateway', async () => (await isListening(grpcPort)) && isListening(uiPort));
  const settings = { TEMPORAL_ADDRESS: `127.0.0.1:${grpcPort}`, TEMPORAL_NAMESPACE: NAMESPACE, TEMPORAL_TLS: 'false' };
  const page = async (password) => {
    const headers = password ? { authorization: `Basic ${btoa(`improve:${password}`)}` } : {};
    return (await fetch(`http://127.0.0.1:${uiPort}/api/v1/namespaces`, { headers })).status;
  };

  assert.deepEqual([await page(), await page('guess'), await page(SECRET)], [401, 401, 200]);
  for (const key of [{}, { TEMPORAL_API_KEY: 'guess' }]) {
    await assert.rejects(machine('stranger', { ...settings, ...key }).improve.list(), /401/);
  }

  const { improve } = machine('worker', { ...settings, TEMPORAL_API_KEY: SECRET });
  lab.plan();
  const { id } = await improve.execute({ plans: [PLAN] });
  assertFields(await improve.follow(id, patiently()), { outcome: 'APPROVE' });
});
