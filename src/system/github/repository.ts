import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import { memoize } from '../../base/memoize.js';
import type { Env } from '../../base/programs.js';
import { addressesOf, pushRemote } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { runForOutput } from '../process/output.js';
import { type GitHub, isForbidden, nullIfAbsent, request } from './api.js';

const ADDRESS =
  /^(?:(https?|ssh|git):\/\/)?(?:[^@/]+@)?(\w[\w.-]*)(?::\d+(?=\/))?[:/]\/?([\w-][\w.-]*\/[\w.-]+?)(?:\.git)?\/?$/;

const about = z.object({
  full_name: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  html_url: z.url(),
  private: z.boolean(),
  has_issues: z.boolean(),
  permissions: z.object({ pull: z.boolean(), push: z.boolean() }).optional(),
});
const access = z.object({ permission: z.string() });

export interface GitHubRepository extends GitHub {
  url: string;
  isPrivate: boolean;
  hasIssues: boolean;
  /** False only if GitHub says so. For an app's token it says nothing that holds. */
  mayPush: boolean;
}

/** The repository that the user pushes to. In a fork that is their own, where `gh` by itself would take the upstream. */
export async function openGitHub(repository: Repository, remote?: string): Promise<GitHubRepository> {
  return describe(repository, namedByVariable(repository.env) ?? (await locate(repository, remote)));
}

/** Where pull requests are opened, and the fork that their branches are pushed to, if that is another repository. */
export async function openForPullRequests(
  repository: Repository,
  remote: string,
): Promise<{ github: GitHubRepository; fork: GitHubRepository | null }> {
  const github = await openGitHub(repository, remote);
  // With GH_REPO, the remote's address need not look like GitHub's.
  const pushedTo = namedByVariable(repository.env) && (await locate(repository, remote).catch(() => null));
  const other =
    pushedTo && pushedTo.host === github.host && pushedTo.name !== github.name
      ? await describe(repository, pushedTo)
      : null;
  const fork = other && other.name !== github.name ? other : null;
  const { name, mayPush } = fork ?? github;
  if (mayPush) return { github, fork };
  const fix = `Fork it, add the fork as a remote, and run: git config remote.pushDefault REMOTE && export GH_REPO=${github.name}`;
  throw new Refusal('no_remote', `You may not push to ${name}. ${fix}`);
}

async function describe({ env, signal }: Repository, place: Pick<GitHub, 'host' | 'name'>): Promise<GitHubRepository> {
  const github = { ...place, env, signal };
  const found = await request(github, 'GET', '', about);
  // It may have been renamed since it was cloned.
  return {
    ...github,
    name: found.full_name,
    url: found.html_url,
    isPrivate: found.private,
    hasIssues: found.has_issues,
    mayPush: !found.permissions?.pull || found.permissions.push,
  };
}

/** Null for an account that has been deleted. */
export const author = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login ?? null);

/**
 * Returns a test that asks once about each person. Only someone who may push can ask, so a contributor from a fork goes
 * by the `association` that GitHub shows beside a comment.
 */
export function writeAccessIn(github: GitHub): (login: string | null, association?: string) => Promise<boolean> {
  const permissionOf = memoize(async (login: string): Promise<string | undefined> => {
    const path = `/collaborators/${encodeURIComponent(login)}/permission`;
    const answer = await request(github, 'GET', path, access).catch((error) =>
      isForbidden(error) ? undefined : nullIfAbsent(error),
    );
    return answer === null ? 'none' : answer?.permission;
  });
  return async (login, association = '') => {
    const permission = login ? await permissionOf(login) : 'none';
    return permission
      ? ['admin', 'write'].includes(permission)
      : ['OWNER', 'MEMBER', 'COLLABORATOR'].includes(association);
  };
}

export function parseAddress(address: string): { host: string; name: string; overSsh: boolean } | null {
  const [, scheme, host, name] = ADDRESS.exec(address) ?? [];
  if (!host || !name || (!scheme && !address.includes(':'))) return null;
  return { host: host.toLowerCase(), name, overSsh: !scheme || scheme === 'ssh' };
}

/** gh's own way to name a repository. */
function namedByVariable(env: Env): Pick<GitHub, 'host' | 'name'> | null {
  const [, host = env.GH_HOST || 'github.com', name] = /^(?:(.+)\/)?([\w.-]+\/[\w.-]+)$/.exec(env.GH_REPO ?? '') ?? [];
  return name ? { host, name } : null;
}

async function locate(repository: Repository, named?: string): Promise<Pick<GitHub, 'host' | 'name'>> {
  const { env } = repository;
  const remote = named ?? (await pushRemote(repository));
  const [found] = (await addressesOf(repository, remote)).flatMap((address) => parseAddress(address) ?? []);
  if (!found) {
    const fix = 'Name the right one with "git config remote.pushDefault NAME", or set GH_REPO to OWNER/NAME.';
    throw new Refusal('no_remote', `The remote "${remote}" is not a repository on GitHub. ${fix}`);
  }
  // People with two accounts give the host another name in ssh's settings.
  const settings = found.overSsh ? await runForOutput('ssh', ['-G', found.host], { env }) : null;
  const real = /^hostname (.+)/m.exec(settings?.stdout ?? '')?.[1] ?? found.host;
  return { host: real.replace(/^(?:ssh|www)\.(?=github\.com$)/, ''), name: found.name };
}
