import type { PullRequestLink } from '../../model/status/landing.js';
import { fetchAddresses, remoteTip, tipAt } from '../../system/git/remote.js';
import type { Repository } from '../../system/git/repository.js';
import type { PullRequest } from '../../system/github/pull-requests.js';
import { readPullRequest } from '../../system/github/pull-requests.js';
import type { GitHubRepository } from '../../system/github/repository.js';
import { openForPullRequests, parseAddress } from '../../system/github/repository.js';
import type { Home } from '../../system/store/home.js';
import type { Published } from '../../system/store/pull-requests.js';
import { readPublished } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';

/** The two ends of a pull request. They are one repository, unless the user works from a fork. */
export interface Hub {
  /** Where it is opened. */
  github: GitHubRepository;
  fork: GitHubRepository | null;
  /** Where its branch is pushed. */
  remote: string;
  /** Of a branch that pull requests go to. */
  tipOf: (branch: string) => Promise<string | null>;
}

export async function openHub(repository: Repository, remote: string): Promise<Hub> {
  const { github, fork } = await openForPullRequests(repository, remote);
  if (!fork) return { github, fork, remote, tipOf: (branch) => remoteTip(repository, remote, branch) };
  // The user's own remote for it has the protocol that their credentials are for.
  const isUpstream = ({ address }: { address: string }): boolean =>
    parseAddress(address)?.name.toLowerCase() === github.name.toLowerCase();
  const upstream = (await fetchAddresses(repository)).find(isUpstream) ?? {
    remote: github.name,
    address: `${github.url}.git`,
  };
  return { github, fork, remote, tipOf: (branch) => tipAt(repository, upstream, branch) };
}

/** As OWNER:BRANCH. */
export function headOf({ github, fork }: Hub, branch: string): string {
  return `${ownerOfRepository(fork ?? github)}:${branch}`;
}

export function ownerOfRepository({ name }: GitHubRepository): string {
  return name.slice(0, name.indexOf('/'));
}

/** Whether GitHub closed it, or would show it as merged, only because of the branch that it stood on. */
export async function hasLostItsBase(
  hub: Hub,
  { state, base }: PullRequest,
  published: Published,
  home: Home,
): Promise<boolean> {
  if (state === 'open' || base === published.onto) return false;
  if (state === 'closed') return (await hub.tipOf(base)) === null;
  const below = published.standsOn && readPublished(new RunRecord(home, published.standsOn.run))?.link;
  return !below || (await readPullRequest(hub.github, below.number)).state !== 'open';
}

/** A record keeps none of its text. */
export function linkTo({ number, url, state }: PullRequest): PullRequestLink {
  return { number, url, state };
}
