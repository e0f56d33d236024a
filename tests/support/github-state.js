// What the mock of GitHub holds, and what people do to it.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export const HOST = 'http://github.localhost';

/**
 * Gives the lab the remote `origin`, which is me/app, and a trunk that follows `upstream`, which is others/app. Issues
 * and pull requests are in the first or, with `isFork`, in the second.
 */
export function openState(lab, { isPrivate, isFork }) {
  const bareOf = (name) => join(lab.root, `${name.replace('/', '-')}.git`);
  const gitIn =
    (name) =>
    (...args) =>
      execFileSync('git', args, { cwd: bareOf(name), env: lab.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  for (const [remote, name] of Object.entries({ origin: 'me/app', upstream: 'others/app' })) {
    lab.git('clone', '-q', '--bare', lab.repo, bareOf(name));
    lab.git('config', `url.${bareOf(name)}.insteadOf`, `${HOST}/${name}.git`);
    lab.git('remote', 'add', remote, `${HOST}/${name}.git`);
  }
  lab.git('config', 'branch.trunk.remote', 'upstream');

  const name = isFork ? 'others/app' : 'me/app';
  const git = gitIn(name);
  let lastId = 100;

  const hub = {
    name,
    isPrivate,
    git,
    bare: bareOf(name),
    /** In the repository that branches are pushed to. */
    ownGit: gitIn('me/app'),
    /** Pull requests too, as on GitHub. */
    entries: [],
    issues: () => hub.entries.filter(({ head }) => !head),
    pulls: () => hub.entries.filter(({ head }) => head),
    /** By commit. */
    checks: {},
    statuses: {},
    access: { me: isFork ? 'read' : 'admin', colleague: 'write', outsider: 'read' },
    newId: () => ++lastId,

    add(fields) {
      const number = hub.entries.length + 1;
      hub.entries.push({
        number,
        html_url: `${HOST}/${name}/${fields.head ? 'pull' : 'issues'}/${number}`,
        state: 'open',
        user: { login: 'me' },
        body: null,
        labels: [],
        reviewers: [],
        comments: [],
        reviews: [],
        /** Its comments on lines. */
        remarks: [],
        merged_at: null,
        ...fields,
      });
      return hub.entries.at(-1);
    },

    /** Returns its comments on lines. */
    review(pull, login, state, body, remarks = []) {
      const user = { login };
      const id = hub.newId();
      const added = remarks.map((remark) => ({ id: hub.newId(), pull_request_review_id: id, user, ...remark }));
      pull.reviews.push({ id, user, state, body });
      pull.remarks.push(...added);
      return added;
    },

    /** A commit by someone else. */
    pushTo(branch, path, content) {
      const clone = join(lab.root, `clone-${hub.newId()}`);
      lab.git('clone', '-q', '--branch', branch, hub.bare, clone);
      lab.write(join(clone, path), content);
      lab.git('-C', clone, 'add', '-A');
      lab.git('-C', clone, 'commit', '-qm', 'By a colleague');
      lab.git('-C', clone, 'push', '-q');
      return git('rev-parse', branch);
    },

    /** Its commits as GitHub shows them. They follow its branch while it is open, and its base moves only with them. */
    commitsOf(pull) {
      if (pull.state !== 'open' && pull.shown) return pull.shown;
      const head = hub.ownGit('rev-parse', pull.head);
      if (head !== pull.shown?.head || pull.base !== pull.shown.branch) {
        git('fetch', '-q', bareOf('me/app'), `+${pull.head}:refs/pull/${pull.number}/head`);
        pull.shown = { head, branch: pull.base, base: git('rev-parse', pull.base) };
      }
      return pull.shown;
    },

    squash(pull) {
      const tree = git('merge-tree', '--write-tree', pull.base, hub.commitsOf(pull).head);
      git('update-ref', `refs/heads/${pull.base}`, git('commit-tree', tree, '-p', pull.base, '-m', pull.title));
      Object.assign(pull, { state: 'closed', merged_at: new Date().toISOString() });
    },

    /** As `gh pr merge --delete-branch` does it, which closes the pull requests that stand on that branch. */
    deleteBranch(branch) {
      for (const pull of hub.pulls().filter(({ base }) => base === branch)) {
        hub.commitsOf(pull);
        pull.state = 'closed';
      }
      git('update-ref', '-d', `refs/heads/${branch}`);
    },
  };
  return hub;
}
