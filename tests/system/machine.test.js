// What differs from one user's machine to the next.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { portableEnvironment } from '../../dist/src/base/environment.js';
import { findProgram } from '../../dist/src/base/programs.js';
import { sandboxAdvice } from '../../dist/src/system/agents/codex/sandbox-advice.js';
import { identify, isAlive } from '../../dist/src/system/process/identity.js';
import { sleepBlocker } from '../../dist/src/system/process/keep-awake.js';
import { findTemporal, temporalFor } from '../../dist/src/system/server/binary.js';
import { Home } from '../../dist/src/system/store/home.js';
import { fetchAs } from '../../dist/src/system/web/fetch.js';
import { eventually } from '../support/lab.js';
import { ON_LINUX } from '../support/needs.js';
import { folderFor } from '../support/scratch.js';

function program(path, script) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return dirname(path);
}

/** It prints its number, unless it is asked for its version. */
function temporalIn(folder, number, server = '1.31.0') {
  const version = `temporal version 1.0.0 (Server ${server}, UI 2.0.0)`;
  return program(join(folder, 'temporal'), `[ "$1" = --version ] && echo '${version}' || echo ${number}`);
}

test("a program is still found when a version manager's temporary link is gone", (t) => {
  const root = folderFor(t);
  const real = program(join(root, 'v20/bin/tool'), '');
  symlinkSync(join(root, 'v20'), join(root, 'shell-123'));
  const saved = portableEnvironment({ PATH: join(root, 'shell-123/bin') });

  rmSync(join(root, 'shell-123'));

  assert.equal(findProgram('tool', saved), join(real, 'tool'));
});

test('the Temporal that made the database is kept, until that database goes', async (t) => {
  const root = folderFor(t);
  const home = new Home({ IMPROVE_HOME: join(root, 'home') });
  const installed = temporalIn(join(root, 'a'), 1);
  const newer = temporalIn(join(root, 'b'), 2);
  const version = async (PATH) => Number(execFileSync(await temporalFor(home, { PATH }, () => {})));
  assert.equal(await version(installed), 1);
  writeFileSync(home.path('server/temporal.db'), '');

  assert.equal(await version(`${newer}:${installed}`), 1);
  renameSync(join(newer, 'temporal'), join(installed, 'temporal'));
  assert.equal(await version(installed), 1);

  rmSync(home.path('server/temporal.db'));
  assert.equal(await version(installed), 2);
});

test('an old Temporal on PATH is passed over', (t) => {
  const root = folderFor(t);
  const find = (server) => findTemporal({ PATH: temporalIn(join(root, server), 1, server), HOME: root });

  assert.equal(find('1.24.2'), null);
  assert.equal(find('1.27.0'), join(root, '1.27.0/temporal'));
});

test('a request goes through the proxy, unless it is for this machine', async (t) => {
  const serve = async (answer) => {
    const server = createServer(({ url }, response) => response.end(`${answer} ${url}`));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close().closeAllConnections());
    return `127.0.0.1:${server.address().port}`;
  };
  const [proxy, local] = [await serve('proxied'), await serve('direct')];
  const get = async (url) => (await fetchAs({ HTTP_PROXY: proxy }, url, {})).text();

  assert.equal(await get('http://hooks.example.invalid/x'), 'proxied http://hooks.example.invalid/x');
  assert.equal(await get(`http://${local}/x`), 'direct /x');
});

test('the machine is kept awake by one process, for as long as that is asked', async (t) => {
  const root = folderFor(t);
  const log = join(root, 'started');
  for (const name of ['caffeinate', 'systemd-inhibit']) program(join(root, name), `echo $$ >> ${log}; exec cat`);
  const env = { PATH: `${root}:${process.env.PATH}` };
  sleepBlocker({ ...env, IMPROVE_KEEP_AWAKE: 'off' })(true);
  const keepAwake = sleepBlocker(env);

  keepAwake(true);
  keepAwake(true);
  const blocker = identify(await eventually('it to start', () => existsSync(log) && Number(readFileSync(log))));
  assert.ok(isAlive(blocker));
  keepAwake(false);

  await eventually('it to end', () => !isAlive(blocker));
  assert.equal(readFileSync(log, 'utf8'), `${blocker.pid}\n`);
});

test('a kernel setting that blocks the sandbox is named, with its fix', ON_LINUX, () => {
  const ubuntu = (name) => ({ 'kernel.apparmor_restrict_unprivileged_userns': '1' })[name];

  assert.match(sandboxAdvice(ubuntu), /^AppArmor .* sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0/);
  assert.doesNotMatch(
    sandboxAdvice(() => undefined),
    /AppArmor/,
  );
});
