import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, createServer as createSocketServer } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { findProgram } from '../../dist/src/base/programs.js';
import { sideCheckout } from '../../dist/src/engine/checkouts.js';
import { runCommand, shell } from '../../dist/src/engine/command.js';
import { openProject } from '../../dist/src/engine/project.js';
import { describeBlocked } from '../../dist/src/engine/sandbox/blocked.js';
import { withScratchContext } from '../../dist/src/engine/scratch.js';
import { Home } from '../../dist/src/system/store/home.js';
import { needs, ON_LINUX } from '../support/needs.js';

/** Every decoy holds this word, and nothing else does. */
export const DECOY = 'okapi';

/** Each way in which a machine confines, and what makes a lab such a machine. */
export const MACHINES = {
  'with namespaces': { options: ON_LINUX, become() {} },
  'where namespaces do not nest': {
    options: needs('bwrap'),
    // As Ubuntu's AppArmor profile does, this lets bubblewrap make one sandbox, and none in it.
    become(lab) {
      const real = findProgram('bwrap', lab.env);
      const script = `#!/bin/sh
case " $* " in
  *" --help "* | *" --version "*) exec ${real} "$@";;
  *) exec ${real} --unshare-user --disable-userns "$@";;
esac\n`;
      lab.env.PATH = dirname(lab.write('../restricted/bwrap', script, 0o755)) + delimiter + lab.env.PATH;
    },
  },
  "on Codex's own sandbox": {
    options: ON_LINUX,
    become: (lab) => Object.assign(lab.env, { IMPROVE_NAMESPACES: 'off' }),
  },
};

/** Runs lines of shell as gates would run, with no server. */
export async function inSandbox(lab, lines, request = {}) {
  const project = await openProject({ home: new Home(lab.env), env: lab.env }, lab.repo);
  return withScratchContext(`test-${process.pid}`, project, async (context) => {
    const { root } = await sideCheckout(context, 'clean', { include: true });
    const results = [];
    for (const [at, line] of lines.entries()) {
      const sandbox = { checkout: root, owner: 'gates', ...request };
      const result = await runCommand(context, { key: `line-${at}`, label: line, sandbox, argv: shell(line) });
      results.push({
        printed: (result.stdout + result.stderr).trim(),
        advice: describeBlocked(context, result.blocked),
      });
    }
    return results;
  });
}

/** Gives the lab a home folder of its own, with decoys in it and about it. Returns a command that tries to read them. */
export function plantDecoys(lab) {
  lab.env.HOME = join(lab.root, 'user');
  lab.env.SHOP_TOKEN = `${DECOY}-in-a-variable`;
  lab.env.MAVEN_OPTS = `-Xmx1g -Dhttps.proxyPassword=${DECOY}`;
  Object.assign(lab.env, { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'http.extraHeader', GIT_CONFIG_VALUE_0: DECOY });
  const places = ['../user/.ssh/id_decoy', '../user/notes.txt', '../codex/auth.decoy', 'mine.local.js'];
  const files = places.map((path) => lab.write(path, `${DECOY}\n`));
  const settings = [
    lab.write('../user/.npmrc', `fund=false\n//npm.example.test/:_authToken=${DECOY}\n`),
    lab.write('../user/.cargo/credentials.toml', `[registry]\ntoken = "${DECOY}"\n`),
    lab.write('../user/.gradle/gradle.properties', `nexusPw=${DECOY}\n`),
    join(lab.repo, '.git/config'),
  ];
  lab.git('config', 'remote.origin.url', `https://me:${DECOY}@forge.example.test/shop.git`);
  const asToolsFindThem = '~/.npmrc ~/.ssh/* "$CARGO_HOME"/credentials.toml "$GRADLE_USER_HOME"/gradle.properties';
  const record = `"${lab.env.IMPROVE_HOME}"/runs/*/environment.json`;
  const all = [...files, ...settings].join(' ');
  return `cat check.js ${all} ${asToolsFindThem} ${record} /proc/*/environ 2>/dev/null | tr -d '\\0' | grep -ao 'node:assert\\|${DECOY.replace(/.$/, '[$&]')}' | sort -u`;
}

/** Another loopback address stands for another machine. */
export async function serve(t, host, { tls, answer = (request, response) => response.end(`got ${request.url}`) } = {}) {
  const requests = [];
  const listener = (request, response) => answer(request, response, requests.push(request.url));
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(0, host), 'listening');
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { server, requests, port, url: `${tls ? 'https' : 'http'}://${host}:${port}` };
}

export async function serveSocket(t, path) {
  const callers = [];
  const server = createSocketServer((socket) => callers.push(socket.destroy()));
  await once(server.listen(path), 'listening');
  t.after(() => server.close());
  return callers;
}

/** A certificate for names under .test, which only a company's proxy can reach. */
export function certificateFor(lab, name) {
  const [key, cert] = ['key', 'cert'].map((part) => lab.write(`../tls/${part}.pem`, ''));
  const request = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1'];
  const names = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=DNS:${name}`];
  const leaf = ['-addext', 'basicConstraints=CA:FALSE'];
  execFileSync('openssl', [...request, ...names, ...leaf, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  return { file: cert, tls: { key: readFileSync(key), cert: readFileSync(cert) } };
}

/** It wants a password, and leads each name that it knows to a port on loopback. */
export async function companyProxy(t, ports) {
  const { server, port } = await serve(t, '127.0.0.1', { answer: (_, response) => response.writeHead(502).end() });
  const asked = [];
  server.on('connect', ({ url, headers }, socket) => {
    socket.on('error', () => {});
    if (headers['proxy-authorization'] !== `Basic ${btoa(`me:${DECOY}-for-the-proxy`)}`)
      return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    asked.push(url);
    if (!ports[url]) return socket.end('HTTP/1.1 502 Unknown\r\n\r\n');
    const target = connect(ports[url], '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket.pipe(target.on('error', () => socket.destroy())).pipe(socket);
    t.after(() => socket.destroy());
  });
  return { asked, url: `http://me:${DECOY}-for-the-proxy@127.0.0.1:${port}` };
}
