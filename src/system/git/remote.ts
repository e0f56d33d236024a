import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { findProgram } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { oneLine, tail } from '../../base/text/plain.js';
import { currentBranch } from './branches.js';
import { git, gitOrNull, objectId, tryGit } from './git.js';
import { findCommit, type Repository } from './repository.js';

const NETWORK = { timeoutMs: 15 * 60_000 };

const FETCH = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--'];

const IS_AWAY =
  /could not resolve|failed to connect|connection (?:refused|reset|timed out|closed)|timed out|network is unreachable|empty reply|(?:error:|HTTP) 5\d\d|internal server error|service unavailable|bad gateway/i;

export class RemoteAway extends Refusal {}

/** Where the user's own branches go. A fork's main branch often follows "upstream", which is not theirs. */
export async function pushRemote(repository: Repository): Promise<string> {
  const branch = await currentBranch(repository);
  const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
  const [own, usual, followed] = await Promise.all(keys.map((key) => gitOrNull(repository, ['config', key])));
  const all = (await git(repository, ['remote'])).split('\n').filter(Boolean);
  const choices = [own, usual, followed !== 'upstream' && followed, 'origin', all.length === 1 && all[0]];
  const found = choices.find((name) => name && all.includes(name));
  if (found) return found;
  const fix = all.length ? 'git config remote.pushDefault NAME' : 'git remote add origin ADDRESS';
  throw new Refusal('no_remote', `${repository.root} has no remote to push to. To name one, run: ${fix}`);
}

/** As git pushes to it, and then as the user wrote it. */
export async function addressesOf(repository: Repository, remote: string): Promise<string[]> {
  const written = ['pushurl', 'url'].map((key) => gitOrNull(repository, ['config', `remote.${remote}.${key}`]));
  return (await Promise.all([pushAddress(repository, remote), ...written])).flatMap((address) => address ?? []);
}

/** The commit that the branch is at on the remote, which is fetched if need be. No ref here changes. */
export async function remoteTip(repository: Repository, remote: string, branch: string): Promise<string | null> {
  return tipAt(repository, { remote, address: await pushAddress(repository, remote) }, branch);
}

/** Each remote with the address that it is fetched from, as the user wrote that. */
export async function fetchAddresses(repository: Repository): Promise<{ remote: string; address: string }[]> {
  const listed = (await gitOrNull(repository, ['config', '--get-regexp', '^remote\\..*\\.url$'])) ?? '';
  return Array.from(listed.matchAll(/^remote\.(.+)\.url (.+)$/gm), ([, remote = '', address = '']) => ({
    remote,
    address,
  }));
}

export async function tipAt(
  repository: Repository,
  { remote, address }: { remote: string; address: string },
  branch: string,
): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const ask = (...args: string[]): Promise<string> => askRemote(repository, remote, args);
  const listed = (await ask('ls-remote', '--', address, ref)).split('\n');
  const tip = listed.map((line) => line.split('\t')).find(([, name]) => name === ref)?.[0] ?? null;
  if (tip && !(await findCommit(repository, tip))) await ask(...FETCH, address, objectId(tip));
  return tip;
}

export interface RemoteBranch {
  remote: string;
  branch: string;
}

/** Null unless the ref is a remote-tracking one. A remote's name may have a slash too. */
export async function remoteBranchOf(repository: Repository, ref: string): Promise<RemoteBranch | null> {
  const remotes = ref.startsWith('refs/remotes/') ? (await git(repository, ['remote'])).split('\n') : [];
  const remote = remotes.findLast((name) => ref.startsWith(`refs/remotes/${name}/`));
  return remote ? { remote, branch: ref.slice(`refs/remotes/${remote}/`.length) } : null;
}

export async function fetchBranch(repository: Repository, { remote, branch }: RemoteBranch): Promise<void> {
  await askRemote(repository, remote, [...FETCH, remote, `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`]);
}

/** Sets the remote's branch, if that is still at `expected`. Returns why not, in the remote's own words. */
export async function push(
  repository: Repository,
  remote: string,
  { branch, commit, expected }: { branch: string; commit: string; expected: string | null },
): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  // A hook would do this, and none runs.
  const usesLfs = existsSync(join(repository.commonDir, 'lfs')) && findProgram('git-lfs', repository.env);
  const only = [
    '--quiet',
    '--no-follow-tags',
    '--recurse-submodules=no',
    `--force-with-lease=${ref}:${expected ?? ''}`,
  ];
  const commands = [
    ...(usesLfs ? [['lfs', 'push', '--', remote, objectId(commit)]] : []),
    ['push', ...only, '--', remote, `${objectId(commit)}:${ref}`],
  ];
  for (const args of commands) {
    const { exitCode, stderr } = await tryGit(repository, args, NETWORK);
    if (exitCode === 0) continue;
    if (exitCode === null || IS_AWAY.test(stderr))
      throw new RemoteAway(
        'no_remote',
        `The push to "${remote}" broke off (${oneLine(safeText(repository, stderr), 300)}).`,
      );
    return tail(stderr.trim(), 600);
  }
  return null;
}

function pushAddress(repository: Repository, remote: string): Promise<string> {
  return git(repository, ['remote', 'get-url', '--push', '--', remote]);
}

async function askRemote(repository: Repository, remote: string, args: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(repository, args, NETWORK);
  if (exitCode === 0) return stdout;
  const cause = oneLine(safeText(repository, stderr), 300);
  throw new RemoteAway(
    'no_remote',
    `The remote "${remote}" does not answer (${cause}). To check it, run: git fetch ${remote}`,
  );
}
