// GitHub in small, on loopback, for the real `gh`. A test fails if a request or an answer is not as GitHub describes it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { GH } from './gh.js';
import { LOG_HOST, routesOf } from './github-routes.js';
import { openState } from './github-state.js';
import { openDescription } from './openapi.js';

const REPOSITORY = '/repos/{owner}/{repo}';
const NOT_FOUND = [404, { message: 'Not Found' }];

export async function openGitHub(t, lab, { isPrivate = true, isFork = false } = {}) {
  const description = await openDescription();
  const hub = Object.assign(openState(lab, { isPrivate, isFork }), {
    requests: [],
    /** What was not as described. */
    violations: [],
    /** May answer a request in GitHub's place, with [status, body, headers]. It gets what GitHub would answer. */
    intercept: (_request, answer) => answer(),
  });
  const routes = routesOf(hub);

  async function answerApi(request) {
    const { route, parameters } = findRoute(routes, request);
    const path = REPOSITORY + route.split(' ')[1];
    description.checkRequest(request.method, path, request);

    const repository = `${parameters.owner}/${parameters.repo}`;
    const number = parameters.issue_number ?? parameters.pull_number;
    const entry = hub.entries[number - 1];
    const isHere = repository === hub.name || (route === 'GET ' && repository === 'me/app');
    const exists = isHere && (!number || (parameters.pull_number ? entry?.head : entry));
    const answer = () => (exists ? routes[route]({ ...request, ...parameters, repository, entry }) : NOT_FOUND);
    const [status, body, headers] = await hub.intercept(request, answer);
    return [status, description.completeAnswer(request.method, path, status, body), headers];
  }

  function answerLog({ url }) {
    const { log } = Object.values(hub.checks)
      .flat()
      .find(({ id }) => url.pathname === `/${id}`);
    return log === null ? [404, 'The specified blob does not exist.'] : [200, log];
  }

  async function answer(incoming) {
    const url = new URL(incoming.url);
    const request = {
      method: incoming.method,
      url,
      query: Object.fromEntries(url.searchParams),
      body: JSON.parse((await text(incoming)) || 'null'),
      at: Date.now(),
    };
    hub.requests.push(request);
    if (url.hostname === LOG_HOST) return answerLog(request);
    return incoming.headers.authorization ? answerApi(request) : [401, { message: 'Requires authentication' }];
  }

  const server = createServer(async (incoming, response) => {
    const [status, body, headers] = await answer(incoming).catch(({ message }) => {
      hub.violations.push(message);
      return [400, { message }];
    });
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => {
    server.close().closeAllConnections();
    assert.deepEqual(hub.violations, []);
  });

  const bin = dirname(lab.write('../gh-bin/.keep', ''));
  symlinkSync(GH, join(bin, 'gh'));
  const proxy = `http://127.0.0.1:${server.address().port}`;
  Object.assign(lab.env, {
    PATH: bin + delimiter + lab.env.PATH,
    GH_HOST: 'github.localhost',
    GH_TOKEN: 'made-up-for-tests',
    GH_TELEMETRY: 'false',
    GH_CONFIG_DIR: join(lab.root, 'gh'),
    XDG_STATE_HOME: join(lab.root, 'gh'),
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: '127.0.0.1',
  });
  return hub;
}

function findRoute(routes, { method, url }) {
  for (const route of Object.keys(routes)) {
    const pattern = route.replace(' ', ` ${REPOSITORY}`).replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const match = new RegExp(`^${pattern}$`).exec(`${method} ${url.pathname}`);
    if (match) return { route, parameters: match.groups };
  }
  throw new Error(`The mock has no ${method} ${url.pathname}.`);
}

/** A check run of GitHub Actions. Each line of its log gets a time and a colour. A log of null has expired. */
export function check(id, name, conclusion, log = '') {
  const asLogged = (line) => `2026-01-01T00:00:00.0000000Z \x1b[36;1m${line}\x1b[0m\n`;
  return {
    id,
    name,
    status: conclusion ? 'completed' : 'in_progress',
    conclusion,
    started_at: new Date().toISOString(),
    app: { slug: 'github-actions' },
    log: log && `\uFEFF${log.split('\n').map(asLogged).join('')}`,
  };
}
