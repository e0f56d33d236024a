import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import { addressesOf, pushRemote } from '../git/remote.js';
import type { Repository } from '../git/repository.js';
import { runForOutput } from '../process/output.js';
import { type GitHub, nullIfAbsent, request } from './api.js';

const ADDRESS =
  /^(?:(https?|ssh|git):\/\/)?(?:[^@/]+@)?(\w[\w.-]*)(?::\d+(?=\/))?[:/]\/?([\w-][\w.-]*\/[\w.-]+?)(?:\.git)?\/?$/;

const about = z.object({
  full_name: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  html_url: z.url(),
  private: z.boolean(),
  has_issues: z.boolean(),
});
const access = z.object({ permission: z.string() });

export interface GitHubRepository extends GitHub {
  url: string;
  isPrivate: boolean;
  hasIssues: boolean;
}

/** The repository that the user pushes to. In a fork that is their own, where `gh` by itself would take the upstream. */
export async function openGitHub(repository: Repository, remote?: string): Promise<GitHubRepository> {
  const { env, signal } = repository;
  const github = { ...(await locate(repository, remote)), env, signal };
  const found = await request(github, 'GET', '', about);
  // It may have been renamed since it was cloned.
  return {
    ...github,
    name: found.full_name,
    url: found.html_url,
    isPrivate: found.private,
    hasIssues: found.has_issues,
  };
}

/** Null for an account that has been deleted. */
export const author = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login ?? null);

/** Returns a test that asks once about each person. */
export function writeAccessIn(github: GitHub): (login: string | null) => Promise<boolean> {
  const known = new Map<string, boolean>();
  return async (login) => {
    if (!login) return false;
    if (!known.has(login)) {
      const path = `/collaborators/${encodeURIComponent(login)}/permission`;
      const answer = await request(github, 'GET', path, access).catch(nullIfAbsent);
      known.set(login, ['admin', 'write'].includes(String(answer?.permission)));
    }
    return !!known.get(login);
  };
}

export function parseAddress(address: string): { host: string; name: string; overSsh: boolean } | null {
  const [, scheme, host, name] = ADDRESS.exec(address) ?? [];
  if (!host || !name || (!scheme && !address.includes(':'))) return null;
  return { host: host.toLowerCase(), name, overSsh: !scheme || scheme === 'ssh' };
}

async function locate(repository: Repository, named?: string): Promise<Pick<GitHub, 'host' | 'name'>> {
  const { env } = repository;
  // gh's own way to name a repository.
  const [, host = env.GH_HOST || 'github.com', name] = /^(?:(.+)\/)?([\w.-]+\/[\w.-]+)$/.exec(env.GH_REPO ?? '') ?? [];
  if (name) return { host, name };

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
