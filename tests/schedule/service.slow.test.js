import assert from 'node:assert/strict';
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { execa } from 'execa';
import { serviceUnit } from '../../dist/src/features/setup/unit.js';
import { assertFields, BIN, eventually, openLab } from '../support/lab.js';
import { needs } from '../support/needs.js';
import { PROJECT } from '../support/scratch.js';
import { temporalClient } from '../support/temporal.js';
import { FAR_OFF } from './support.js';

const CLUSTER = {
  IMPROVE_HOME: '/srv/100% "a&b" $HOME\\n',
  TEMPORAL_ADDRESS: 'temporal.invalid:7233',
  TEMPORAL_TLS_CLIENT_CERT_PATH: '/etc/team/cert.pem',
  TEMPORAL_API_KEY: 'hush',
};

test('systemd finds no fault in the unit', needs('systemd-analyze'), async (t) => {
  const lab = await openLab(t);
  const verify = async (text) => {
    const file = lab.write('../improve.service', text);
    const options = { all: true, reject: false, extendEnv: false, env: { PATH: process.env.PATH } };
    const { all, exitCode } = await execa('systemd-analyze', ['verify', file], options);
    return { exitCode, complaints: all.split('\n').filter((line) => line.includes('improve.service')) };
  };
  const { stdout } = await lab.cli(['up', '--unit', 'systemd'], { env: CLUSTER });

  assert.deepEqual(await verify(stdout), { exitCode: 0, complaints: [] });
  // Most faults are only warnings, which the exit code does not show.
  assert.equal((await verify(stdout.replace('KillMode=', 'KillMod='))).complaints.length, 1);
});

test("a unit keeps a cluster's settings, and says where its key belongs", () => {
  const [systemd, launchd] = ['systemd', 'launchd'].map((manager) => serviceUnit(manager, BIN, CLUSTER));

  for (const { text, note } of [systemd, launchd]) {
    assert.match(text, /TEMPORAL_ADDRESS.*temporal.invalid:7233.*TEMPORAL_TLS_CLIENT_CERT_PATH.*cert.pem/s);
    assert.doesNotMatch(text + note, /hush/);
    assert.match(note, /lacks TEMPORAL_API_KEY\./);
  }
  assert.match(systemd.text, /^EnvironmentFile=-%h\/.config\/improve\/service.env$/m);
  assert.match(launchd.text, /<key>ProcessType<\/key><string>Interactive</);
});

test('under a unit, nights go on through an upgrade of Node and of Improve', async (t) => {
  const lab = await openLab(t, { ownHome: true });
  const installed = join(lab.root, 'installed');
  for (const name of ['dist', 'prompts', 'package.json']) {
    cpSync(join(PROJECT, name), join(installed, name), { recursive: true });
  }
  symlinkSync(join(PROJECT, 'node_modules'), join(installed, 'node_modules'));
  const bin = join(lab.root, 'bin/improve');
  mkdirSync(join(lab.root, 'bin'));
  symlinkSync(join(installed, 'dist/src/cli/improve.js'), bin);
  const oldNode = join(lab.root, 'old-node/bin/node');
  cpSync(process.execPath, oldNode);
  const unit = (await execa(oldNode, [bin, 'up', '--unit', 'systemd'], { env: lab.env, extendEnv: false })).stdout;
  const state = () => JSON.parse(lab.read(join(lab.env.IMPROVE_HOME, 'server/state.json')));
  const workerAfter = ({ pid }) => eventually('a new worker', () => state().worker.pid !== pid && state().worker.ready);

  const first = await startService(t, unit, lab);
  assert.equal(state().node, oldNode);
  await lab.improve.addSchedule({ name: 'nightly', cron: FAR_OFF });
  const client = await temporalClient(t, lab);
  lab.plan();

  await t.test('with its Node gone, the worker comes back and runs the night', async () => {
    const { worker } = state();
    rmSync(join(lab.root, 'old-node'), { recursive: true });
    process.kill(worker.pid, 'SIGKILL');
    await workerAfter(worker);

    // As Temporal does at night. A command would replace the service first.
    await client.schedule.getHandle('nightly').trigger();

    await eventually('the night', () => /batch nightly-\S+ in .*: finished/.test(first.output()), 180);
    assert.match(first.output(), /run 001-\S+ in .*: finished APPROVE/);
  });

  await t.test('new files get a new worker, and their first command has the service start again', async () => {
    const { worker } = state();
    const build = join(installed, 'dist/build.json');
    lab.write(build, JSON.stringify({ ...JSON.parse(lab.read(build)), digest: 'upgraded' }));
    await workerAfter(worker);

    assert.equal((await lab.cli(['up'], { bin })).code, 0);

    assert.match(unit, /^Restart=on-failure$/m);
    assert.equal((await first.process).exitCode, 75);
  });

  await t.test('the service takes over again, and stays stopped after "improve down"', async () => {
    const second = await startService(t, unit, lab);
    assertFields(state(), { digest: 'upgraded' });
    assert.equal(state().supervisor.pid, second.process.pid);

    await lab.cli(['down'], { bin });

    assert.equal((await second.process).exitCode, 0);
  });
});

/** Runs the unit's command with the unit's environment, as systemd would. */
async function startService(t, unit, lab) {
  const valuesOf = (key) =>
    [...unit.matchAll(new RegExp(`^${key}=(.*)$`, 'gm'))]
      .flatMap(([, line]) => line.match(/"(?:\\.|[^"\\])*"/g))
      .map((word) => JSON.parse(word));
  const [program, ...args] = valuesOf('ExecStart');
  const variables = Object.fromEntries(valuesOf('Environment').map((pair) => pair.split(/=(.*)/s)));
  const env = { HOME: lab.env.HOME, ...variables };
  const service = execa(program, args, { cwd: lab.env.HOME, env, extendEnv: false, reject: false, all: true });
  t.after(() => service.kill());
  let output = '';
  service.all.on('data', (chunk) => {
    output += chunk;
  });
  await eventually('the service', () => output.includes('The worker is serving'));
  return { process: service, output: () => output };
}
