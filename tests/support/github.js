// GitHub in small, for the real `gh`: a bare repository, and the part of the REST API that Improve uses.
// Paths, parameters and fields follow GitHub's OpenAPI description.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { GH } from './gh.js';

const WEB = 'http://github.localhost/me/app';
/** So small that every list has pages. */
const PAGE = 2;

/** Gives the lab the remote `origin`, a fork whose trunk follows `upstream`. */
export async function openGitHub(t, lab, { isPrivate = true } = {}) {
  const bare = join(lab.root, 'remote.git');
  const git = (...args) =>
    execFileSync('git', args, { cwd: bare, env: lab.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  lab.git('clone', '-q', '--bare', lab.repo, bare);
  lab.git('config', `url.${bare}.insteadOf`, `${WEB}.git`);
  lab.git('remote', 'add', 'origin', `${WEB}.git`);
  lab.git('remote', 'add', 'upstream', 'http://github.localhost/others/app.git');
  lab.git('config', 'branch.trunk.remote', 'upstream');

  const hub = {
    git,
    bare,
    /** Pull requests too, as on GitHub. */
    entries: [],
    issues: () => hub.entries.filter(({ head }) => !head),
    pulls: () => hub.entries.filter(({ head }) => head),
    /** By commit. */
    checks: {},
    statuses: {},
    access: { me: 'admin', colleague: 'write', outsider: 'read' },
    requests: [],
    /** May answer a request in GitHub's place, with [status, body, headers]. It gets what GitHub would answer. */
    intercept: (_request, answer) => answer(),
    add(fields) {
      const number = hub.entries.length + 1;
      const html_url = `${WEB}/${fields.head ? 'pull' : 'issues'}/${number}`;
      const usual = {
        state: 'open',
        user: { login: 'me' },
        body: null,
        labels: [],
        comments: [],
        reviews: [],
        merged_at: null,
      };
      hub.entries.push({ number, html_url, ...usual, ...fields });
      return hub.entries.at(-1);
    },
    /** A commit by someone else. */
    pushTo(branch, path, content) {
      const clone = join(lab.root, `clone-${hub.requests.length}-${Date.now()}`);
      lab.git('clone', '-q', '--branch', branch, bare, clone);
      lab.write(join(clone, path), content);
      for (const args of [
        ['add', '-A'],
        ['commit', '-qm', 'By a colleague'],
        ['push', '-q'],
      ])
        lab.git('-C', clone, ...args);
      return git('rev-parse', branch);
    },
    squash(pull) {
      const tree = git('merge-tree', '--write-tree', pull.base, pull.head);
      git('update-ref', `refs/heads/${pull.base}`, git('commit-tree', tree, '-p', pull.base, '-m', pull.title));
      Object.assign(pull, { state: 'closed', merged_at: new Date().toISOString() });
    },
  };

  const entry = (number) => hub.entries[number - 1];
  const asPull = (pull) => ({ ...pull, head: { sha: git('rev-parse', pull.head) }, base: { ref: pull.base } });
  const asIssue = (one) => one && { ...one, ...(one.head && { pull_request: {} }) };
  const hasState = (query) => (one) => query.state === 'all' || one.state === 'open';
  const routes = {
    'GET ': () => ({ full_name: 'me/app', html_url: WEB, private: isPrivate, has_issues: true }),
    'GET /issues': ({ query }) => {
      const found = hub.entries
        .filter(hasState(query))
        .filter(({ labels }) => !query.labels || labels.includes(query.labels));
      return (query.direction === 'asc' ? found : found.reverse()).map(asIssue);
    },
    'POST /issues': ({ body }) => hub.add(body),
    'GET /issues/(\\d+)': (_, number) => asIssue(entry(number)),
    'GET /issues/(\\d+)/comments': (_, number) => entry(number).comments,
    'POST /issues/(\\d+)/comments': ({ body }, number) => {
      entry(number).comments.push({ ...body, user: { login: 'me' } });
      return entry(number).comments.at(-1);
    },
    'GET /collaborators/(.+)/permission': (_, login) => hub.access[login] && { permission: hub.access[login] },
    'GET /pulls': ({ query }) =>
      hub
        .pulls()
        .filter(hasState(query))
        .filter(({ head }) => `me:${head}` === query.head)
        .map(asPull),
    'POST /pulls': ({ body }) => git('rev-parse', '--verify', body.base) && asPull(hub.add(body)),
    'GET /pulls/(\\d+)': (_, number) => asPull(entry(number)),
    'PATCH /pulls/(\\d+)': ({ body }, number) => asPull(Object.assign(entry(number), body)),
    'GET /pulls/(\\d+)/reviews': (_, number) => entry(number).reviews.map((review, at) => ({ id: at + 1, ...review })),
    'GET /pulls/(\\d+)/reviews/(\\d+)/comments': (_, number, id) => entry(number).reviews[id - 1].remarks ?? [],
    'GET /commits/(\\w+)/check-runs': (_, commit) => hub.checks[commit] ?? [],
    'GET /commits/(\\w+)/status': (_, commit) => hub.statuses[commit] ?? [],
  };

  function answer({ method, url, query, body }) {
    const job = /\/jobs\/(\d+)\/logs$/.exec(url.pathname)?.[1];
    if (job && url.hostname !== 'logs.localhost')
      return [302, '', { location: `http://logs.localhost/jobs/${job}/logs` }];
    if (job)
      return [
        200,
        Object.values(hub.checks)
          .flat()
          .find(({ id }) => id === Number(job)).log,
      ];
    const [found] = Object.entries(routes).flatMap(([route, respond]) => {
      const match = new RegExp(`^${route.replace(' ', ' /repos/me/app')}$`).exec(`${method} ${url.pathname}`);
      return match ? [respond({ query, body }, ...match.slice(1))] : [];
    });
    if (!found) return [404, { message: 'Not Found' }];
    if (!Array.isArray(found)) return [method === 'POST' ? 201 : 200, found];

    const page = Number(query.page ?? 1);
    const part = found.slice((page - 1) * PAGE, page * PAGE);
    const next = `<${url.origin}${url.pathname}?${new URLSearchParams({ ...query, page: page + 1 })}>; rel="next"`;
    const wrapper = { 'check-runs': 'check_runs', status: 'statuses' }[url.pathname.split('/').at(-1)];
    return [200, wrapper ? { [wrapper]: part } : part, found.length > page * PAGE ? { link: next } : {}];
  }

  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url);
    const query = Object.fromEntries(url.searchParams);
    const request = {
      method: incoming.method,
      url,
      query,
      body: JSON.parse((await text(incoming)) || 'null'),
      at: Date.now(),
    };
    hub.requests.push(request);
    const isKnown = incoming.headers.authorization || url.hostname === 'logs.localhost';
    const [status, body, headers] = isKnown
      ? await hub.intercept(request, () => answer(request))
      : [401, { message: 'Requires authentication' }];
    const type = typeof body === 'string' ? 'text/plain' : 'application/json';
    response
      .writeHead(status, { 'content-type': type, ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());

  const bin = dirname(lab.write('../gh-bin/.keep', ''));
  symlinkSync(GH, join(bin, 'gh'));
  const proxy = `http://127.0.0.1:${server.address().port}`;
  Object.assign(lab.env, {
    PATH: bin + delimiter + lab.env.PATH,
    ...{ GH_HOST: 'github.localhost', GH_TOKEN: 'made-up-for-tests', GH_TELEMETRY: 'false' },
    ...{ GH_CONFIG_DIR: join(lab.root, 'gh'), XDG_STATE_HOME: join(lab.root, 'gh') },
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: '127.0.0.1' },
  });
  return hub;
}

/** A check run of GitHub Actions. */
export function check(id, name, conclusion, log = '') {
  const output = { title: null, summary: null, text: null };
  return {
    id,
    name,
    status: conclusion ? 'completed' : 'in_progress',
    conclusion,
    output,
    app: { slug: 'github-actions' },
    log,
  };
}
