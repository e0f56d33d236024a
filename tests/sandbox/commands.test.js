// What a sandboxed command has, on each kind of machine. Every secret is a decoy, and every host a server of the test's.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { freePort } from '../../dist/src/system/process/ports.js';
import { openLab } from '../support/lab.js';
import { needs, ON_LINUX } from '../support/needs.js';
import { removeFolder } from '../support/scratch.js';
import {
  certificateFor,
  companyProxy,
  DECOY,
  inSandbox,
  MACHINES,
  plantDecoys,
  serve,
  serveSocket,
} from './support.js';

const printedBy = async (lab, lines, request) => (await inSandbox(lab, lines, request)).map(({ printed }) => printed);

for (const [machine, { options, become }] of Object.entries(MACHINES)) {
  describe(machine, options, () => {
    test("reads its checkout, git and the user's settings, and none of their files or credentials", async (t) => {
      const lab = await openLab(t);
      become(lab);
      const look = plantDecoys(lab);
      const mine = 'touch ~/mine "$TMPDIR/mine" mine && echo written';

      const closed = await printedBy(lab, [look, 'cat ~/.npmrc; git log --format=%s; git config user.name', mine]);
      const [asUser, writes] = await printedBy(lab, [look, 'touch ~/mine'], { asUser: true });

      assert.deepEqual(closed, ['node:assert', 'fund=false\nStart\nTest', 'written']);
      assert.equal(asUser, `node:assert\n${DECOY}`);
      assert.match(writes, /Read-only/);
      assert.equal(existsSync(join(lab.env.HOME, 'mine')), false);
    });

    test('reaches its own ports and what is allowed, and no other host, port or socket', async (t) => {
      const lab = await openLab(t);
      become(lab);
      const hosts = ['127.0.0.1', '127.0.0.1', '127.0.0.2', '127.0.0.3'];
      const [local, database, allowed, other] = await Promise.all(hosts.map((host) => serve(t, host)));
      const socket = join(mkdtempSync('/tmp/improve-test-'), 'engine.sock');
      t.after(() => removeFolder(dirname(socket)));
      const callers = await serveSocket(t, socket);
      lab.config({ allow: { hosts: ['127.0.0.2', `localhost:${database.port}`] } });
      const anyhow = ({ url }) =>
        ['', "--noproxy ''", "--noproxy '*'"].map((way) => `curl -sm 5 ${way} ${url}`).join(';');
      const own = `node -e "require('http').createServer((_, r) => r.end('own', process.exit)).listen(4567, '127.0.0.1')" &
        until curl -s http://127.0.0.1:4567; do sleep 0.1; done`;

      const [named, , refused, , ...reached] = await inSandbox(lab, [
        `curl -sS ${local.url}; curl -sS http://localhost:${await freePort([20_000, 30_000])}`,
        anyhow(local),
        anyhow(other),
        `curl -sm 5 --unix-socket ${socket} http://localhost`,
        `curl -s ${allowed.url}/a`,
        `curl -s ${database.url}/b`,
        own,
      ]);

      assert.deepEqual([local.requests, other.requests, callers], [[], [], []]);
      assert.deepEqual(
        reached.map(({ printed }) => printed),
        ['got /a', 'got /b', 'own'],
      );
      assert.match(named.advice, new RegExp(`\\{"hosts": \\["localhost:${local.port}"\\]\\}`));
      assert.match(refused.advice, /"allow": \{"hosts": \["127\.0\.0\.3/);
    });

    test('has the toolchains of the home folder, and nothing that lies beside them', async (t) => {
      const lab = await openLab(t);
      become(lab);
      const home = join(lab.root, 'user');
      const put = (path, text = `${DECOY}\n`) => lab.write(join(home, path), text, 0o755);
      const says = (line) => `#!/bin/sh\n${line}\n`;
      put('.tool-versions', 'lint 2.0\n');
      put('.asdf/installs/lint/2.0/bin/lint', says('echo by a shim'));
      put(
        '.asdf/shims/lint',
        says('read -r _ version < ~/.tool-versions; exec ~/.asdf/installs/lint/$version/bin/lint'),
      );
      put('.local/share/pipx/venvs/fmt-1/lib/rules', 'by a link\n');
      put('.local/share/pipx/venvs/fmt-1/bin/fmt', says('cat "$(dirname "$(readlink -f "$0")")/../lib/rules"'));
      symlinkSync('fmt-1', join(home, '.local/share/pipx/venvs/current'));
      mkdirSync(join(home, '.local/bin'));
      mkdirSync(join(home, '.local/lib'));
      symlinkSync('../share/pipx/venvs/current/bin/fmt', join(home, '.local/bin/tidy'));
      put('.deploy/bin/deploy', says('echo beside a sign-in'));
      put('bin/mine', says('echo in the home'));
      const beside = ['.local/share/keyrings/login', '.deploy/config.yml', '.asdf/.env', 'lib/diary', 'diary'].map(
        (path) => put(path),
      );
      const folders = ['.asdf/shims', '.local/bin', '.deploy/bin', 'bin', ''].map((folder) => join(home, folder));
      Object.assign(lab.env, { HOME: home, PATH: [...folders, lab.env.PATH].join(delimiter) });

      const printed = await printedBy(lab, ['lint; tidy; deploy; mine', `cat ${beside.join(' ')} 2>/dev/null`]);

      assert.deepEqual(printed, ['by a shim\nby a link\nbeside a sign-in\nin the home', '']);
    });
  });
}

test(
  'a file that is missed is named with the line to add, which then opens it and nothing of Improve',
  ON_LINUX,
  async (t) => {
    const lab = await openLab(t);
    const look = plantDecoys(lab);
    const lines = ['cat ~/notes.txt', `ls ${lab.env.IMPROVE_HOME}/server; cat ${lab.env.CODEX_HOME}/auth.decoy`, look];

    const [missed] = await inSandbox(lab, lines.slice(0, 1));
    lab.config({ allow: JSON.parse(/"allow": (.*)/.exec(missed.advice)[1]) });
    const [found] = await printedBy(lab, lines.slice(0, 1));
    lab.config({ allow: { paths: [dirname(lab.root)] } });
    const [, ofImprove, withAllAround] = await printedBy(lab, lines);

    assert.match(missed.advice, /^The sandbox kept it from ~\/notes.txt\./);
    assert.equal(found, DECOY);
    assert.doesNotMatch(ofImprove, new RegExp(`temporal|${DECOY}`));
    assert.equal(withAllAround, 'node:assert');
  },
);

test("no rule opens Temporal's port, and no pattern this machine", ON_LINUX, async (t) => {
  const lab = await openLab(t);
  const [{ address }, local] = await Promise.all([lab.improve.up(), serve(t, '127.0.0.1')]);
  const ask = (url) => `curl -sm 5 --noproxy '' --proxytunnel -o /dev/null -w '%{http_connect}' ${url}`;

  lab.config({ network: ['*'] });
  const byPattern = await printedBy(
    lab,
    ['localhost', '127.0.0.1', '0.0.0.0', '2130706433', '[::ffff:127.0.0.1]'].map((host) =>
      ask(`http://${host}:${local.port}`),
    ),
  );
  lab.config({ network: ['127.0.0.1', address] });
  const byName = await printedBy(lab, [ask(`http://${address}`), ask(local.url)]);

  assert.ok(!byPattern.includes('200'), byPattern.join());
  assert.deepEqual([byName, local.requests], [['403', '200'], ['/']]);
});

test(
  "the user's own registry is reached through their company's proxy, whose password stays outside",
  needs('bwrap', 'openssl'),
  async (t) => {
    const lab = await openLab(t);
    const { file, tls } = certificateFor(lab, 'npm.company.test');
    const registry = await serve(t, '127.0.0.1', { tls });
    const proxy = await companyProxy(t, { 'npm.company.test:443': registry.port });
    Object.assign(lab.env, { HOME: join(lab.root, 'user'), CURL_CA_BUNDLE: file });
    const npmrc = 'registry=https://npm.company.test/\n';
    const lines = [
      'curl -sS https://npm.company.test/left',
      'curl -sS https://paste.company.test/',
      'env; cat ~/.npmrc /proc/*/environ',
    ];

    lab.write('../user/.npmrc', `${npmrc}https-proxy=${proxy.url}\n`);
    const [bySettings] = await printedBy(lab, lines.slice(0, 1));
    lab.write('../user/.npmrc', npmrc);
    lab.env.HTTPS_PROXY = proxy.url;
    const [byVariable, refused, seen] = await printedBy(lab, lines);

    assert.deepEqual([bySettings, byVariable], ['got /left', 'got /left']);
    assert.match(refused, /403/);
    assert.doesNotMatch(seen, new RegExp(`${DECOY}|redacted`));
    assert.deepEqual([...new Set(proxy.asked)], ['npm.company.test:443']);
  },
);
