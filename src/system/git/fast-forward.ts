import { tail } from '../../base/text/plain.js';
import { branchesBeingRebased, listCheckouts } from './branches.js';
import { objectId, tryGit } from './git.js';
import type { Repository } from './repository.js';

/** With a deadline, git is in a process group of its own, and a crash of the worker cannot cut it short. */
const UNDISTURBED = { timeoutMs: 15 * 60_000 };

/** Why nobody but the user should move this branch just now. */
export async function whyBusy(repository: Repository, branch: string): Promise<string | null> {
  if (branchesBeingRebased(repository).includes(`refs/heads/${branch}`))
    return `${branch} is being rebased. Finish that first.`;
  const other = (await holdersOf(repository, branch)).find((path) => path !== repository.root);
  return other ? `${branch} is checked out in ${other}. Switch that checkout to another branch first.` : null;
}

/** Moves a user's branch ahead, with its files if it is checked out. Returns why not, in git's words. */
export async function fastForward(
  repository: Repository,
  branch: string,
  from: string,
  to: string,
): Promise<string | null> {
  const busy = await whyBusy(repository, branch);
  if (busy) return busy;
  const args = (await holdersOf(repository, branch)).length
    ? ['merge', '--quiet', '--ff-only', '--no-overwrite-ignore', '--no-autostash', '--no-squash', objectId(to)]
    : ['update-ref', '-m', 'improve land', `refs/heads/${branch}`, objectId(to), objectId(from)];
  const options = { ...UNDISTURBED, env: { GIT_REFLOG_ACTION: 'improve land' } };
  const { exitCode, stderr } = await tryGit({ ...repository, signal: undefined }, args, options);
  return exitCode === 0 ? null : tail(stderr.replace(/^error: |\nAborting\s*$/g, '').trim(), 1000);
}

async function holdersOf(repository: Repository, branch: string): Promise<string[]> {
  return (await listCheckouts(repository)).flatMap((one) => (one.branch === `refs/heads/${branch}` ? one.path : []));
}
