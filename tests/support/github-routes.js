// The part of GitHub's REST API that Improve uses, under the paths that its OpenAPI description gives.

import { HOST } from './github-state.js';

export const LOG_HOST = 'logs.localhost';
/** So small that every list has pages. */
const PAGE = 2;
const NOT_FOUND = [404, { message: 'Not Found' }];
const ASSOCIATIONS = { admin: 'OWNER', write: 'COLLABORATOR' };

/** Each route gets the request, with its path's parameters, and returns [status, body, headers]. */
export function routesOf(hub) {
  const mayPush = (login) => ['admin', 'write'].includes(hub.access[login]);
  const withAssociation = (one) => ({
    ...one,
    author_association: ASSOCIATIONS[hub.access[one.user?.login]] ?? 'NONE',
  });
  const succeeds = (...args) => {
    try {
      return !!hub.git(...args);
    } catch {
      return false;
    }
  };
  const hasBranch = (branch) => succeeds('rev-parse', '--verify', `refs/heads/${branch}`);

  const asIssue = ({ number, html_url, state, title, body, user, head }) => ({
    number,
    html_url,
    state,
    title,
    body,
    user,
    ...(head && { pull_request: {} }),
  });
  const asListedPull = (pull) => {
    const { number, html_url, state, title, body, user, merged_at, draft } = pull;
    const commits = hub.commitsOf(pull);
    const head = { ref: pull.head, sha: commits.head };
    const base = { ref: pull.base, sha: commits.base };
    return { number, html_url, state, title, body, user, merged_at, draft, head, base };
  };
  const asPull = (pull) => ({ ...asListedPull(pull), merged: !!pull.merged_at, mergeable: mergeable(pull) });

  /** GitHub begins to find that out when it is first asked. */
  const tried = new Map();
  function mergeable(pull) {
    if (pull.state !== 'open') return null;
    const commits = [hub.git('rev-parse', pull.base), pull.shown.head];
    const known = tried.get(commits.join()) ?? null;
    if (known === null) tried.set(commits.join(), succeeds('merge-tree', '--write-tree', ...commits));
    return known;
  }

  function openPull({ body: { head: named, head_repo: _, ...fields } }) {
    const [head, owner = hub.name.split('/')[0]] = named.split(':').reverse();
    if (owner !== 'me' || !hub.ownGit('branch', '--list', head)) return invalid({ field: 'head' });
    if (!hasBranch(fields.base)) return invalid({ field: 'base' });
    if (hub.pulls().some((pull) => pull.head === head && pull.state === 'open'))
      return invalid({ code: 'custom', message: `A pull request already exists for me:${head}.` });
    return [201, asPull(hub.add({ ...fields, head }))];
  }

  function editPull({ entry, body }) {
    if (body.base && entry.state !== 'open')
      return invalid({ field: 'base', message: 'Cannot change the base branch of a closed pull request.' });
    if (body.base && !hasBranch(body.base)) return invalid({ field: 'base' });
    return [200, asPull(Object.assign(entry, body))];
  }

  /** A reply makes a review of its own. */
  function reply({ entry, body, comment_id }) {
    const first = entry.remarks.find(({ id, in_reply_to_id }) => id === Number(comment_id) && !in_reply_to_id);
    if (!first) return NOT_FOUND;
    const [added] = hub.review(entry, 'me', 'COMMENTED', '', [{ ...body, path: first.path, in_reply_to_id: first.id }]);
    return [201, added];
  }

  function requestReviews({ entry, body: { reviewers = [], team_reviewers = [] } }) {
    if (!mayPush('me')) return NOT_FOUND;
    if (reviewers.some((login) => login === 'me' || !mayPush(login)))
      return [422, { message: 'Reviews may only be requested from collaborators.' }];
    entry.reviewers.push(...reviewers, ...team_reviewers);
    return [201, asListedPull(entry)];
  }

  function permissionOf({ username }) {
    if (!mayPush('me')) return [403, { message: 'Must have push access to view collaborator permission.' }];
    return hub.access[username] ? [200, { permission: hub.access[username] }] : NOT_FOUND;
  }

  return {
    'GET ': ({ repository }) => {
      const push = repository !== hub.name || mayPush('me');
      const about = { full_name: repository, html_url: `${HOST}/${repository}`, private: hub.isPrivate };
      return [200, { ...about, has_issues: true, permissions: { pull: true, push } }];
    },
    'GET /collaborators/{username}/permission': permissionOf,

    'GET /issues': (request) => {
      const { labels: wanted } = request.query;
      const found = listed(hub.entries, request).filter(({ labels }) => !wanted || labels.includes(wanted));
      return page(request, found.map(asIssue));
    },
    'POST /issues': ({ body }) => [201, asIssue(hub.add(body))],
    'GET /issues/{issue_number}': ({ entry }) => [200, asIssue(entry)],
    'GET /issues/{issue_number}/comments': (request) => page(request, request.entry.comments.map(withAssociation)),
    'POST /issues/{issue_number}/comments': ({ entry, body }) => {
      entry.comments.push({ ...body, user: { login: 'me' } });
      return [201, entry.comments.at(-1)];
    },
    'POST /issues/{issue_number}/labels': ({ entry, body }) => {
      if (!mayPush('me')) return [403, { message: 'Must have admin rights to Repository.' }];
      entry.labels.push(...body.labels);
      return [200, entry.labels.map((name) => ({ name }))];
    },

    'GET /pulls': (request) => {
      // GitHub ignores a head that lacks its owner.
      const { head: wanted = '' } = request.query;
      const found = listed(hub.pulls(), request).filter(({ head }) => !wanted.includes(':') || wanted === `me:${head}`);
      return page(request, found.map(asListedPull));
    },
    'POST /pulls': openPull,
    'GET /pulls/{pull_number}': ({ entry }) => [200, asPull(entry)],
    'PATCH /pulls/{pull_number}': editPull,
    'POST /pulls/{pull_number}/requested_reviewers': requestReviews,
    'GET /pulls/{pull_number}/reviews': (request) => page(request, request.entry.reviews.map(withAssociation)),
    'GET /pulls/{pull_number}/comments': (request) => page(request, request.entry.remarks.map(withAssociation)),
    'POST /pulls/{pull_number}/comments/{comment_id}/replies': reply,

    'GET /commits/{ref}/check-runs': (request) => {
      const newestFirst = (hub.checks[request.ref] ?? []).map(({ log: _, ...run }) => run).reverse();
      return page(request, newestFirst, 'check_runs');
    },
    'GET /commits/{ref}/status': (request) => page(request, hub.statuses[request.ref] ?? [], 'statuses'),
    'GET /actions/jobs/{job_id}/logs': ({ job_id }) => [302, '', { location: `http://${LOG_HOST}/${job_id}` }],
  };
}

function listed(entries, { query: { state = 'open', direction } }) {
  const found = entries.filter((one) => state === 'all' || one.state === state);
  return direction === 'asc' ? found : found.reverse();
}

/** `field` is where the list stands, if the answer is an object. */
function page({ url, query }, all, field) {
  const number = Number(query.page ?? 1);
  const part = all.slice((number - 1) * PAGE, number * PAGE);
  const next = `<${url.origin}${url.pathname}?${new URLSearchParams({ ...query, page: number + 1 })}>; rel="next"`;
  const body = field ? { total_count: all.length, [field]: part } : part;
  return [200, body, all.length > number * PAGE ? { link: next } : {}];
}

function invalid(error) {
  return [422, { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'invalid', ...error }] }];
}
