// A schedule belongs to one branch, whatever is checked out later.

import { Refusal } from '../../base/errors.js';
import { withRetries } from '../../base/retry.js';
import { branchCheckedOutAt, branchNamed, currentBranch, refNamed } from '../../system/git/branches.js';
import { defaultBranch } from '../../system/git/history.js';
import { fetchBranch, remoteBranchOf } from '../../system/git/remote.js';
import type { Repository } from '../../system/git/repository.js';
import { findCommit, openRepository, requireCommit } from '../../system/git/repository.js';
import type { Home } from '../../system/store/home.js';
import type { SavedSchedule } from '../../system/store/schedules.js';
import { saveSchedule, scheduleFileTime } from '../../system/store/schedules.js';

/** A laptop that has just woken may have no network yet. */
const FETCH_PAUSES_MS = [2000, 8000];

/** For `schedule add` and `schedule edit`. */
export async function branchFor(repository: Repository, base: string | undefined): Promise<string> {
  const branch = base && base !== 'HEAD' ? base : await currentBranch(repository);
  if (!branch)
    throw new Refusal('no_branch', 'HEAD is on no branch. Name the one that each night starts from with --base.');
  await requireCommit(repository, branch);
  return branch;
}

/** An earlier release's schedule gets the branch that was checked out when it was added, as far as git remembers. */
export async function withBranch(home: Home, saved: SavedSchedule): Promise<SavedSchedule & { branch: string }> {
  if (saved.branch) return { ...saved, branch: saved.branch };
  const { base, ...options } = saved.options;
  const repository = await openRepository(saved.repository, saved.env);
  const then =
    base && base !== 'HEAD' ? base : await branchCheckedOutAt(repository, scheduleFileTime(home, saved.name));
  const branch = then ?? (await defaultBranch(repository))?.name ?? (await branchFor(repository, undefined));
  const upgraded = { ...saved, options, branch, isBranchChosen: branch !== base };
  saveSchedule(home, upgraded);
  return upgraded;
}

/** Fetches it if it is a remote one. Returns what to start from, and the branch that pull requests are for. */
export async function freshBase(
  repository: Repository,
  { name, branch }: { name: string; branch: string },
): Promise<{ base: string; onto?: string }> {
  const ref = (await branchNamed(repository, branch)) ? `refs/heads/${branch}` : await refNamed(repository, branch);
  if (!ref && !(await findCommit(repository, branch))) {
    throw new Refusal(
      'no_branch',
      `Its branch ${branch} is gone. To name another, run: improve schedule edit ${name} --base BRANCH`,
    );
  }
  const remote = ref && (await remoteBranchOf(repository, ref));
  if (!remote)
    return { base: ref ?? branch, onto: ref?.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : undefined };

  await withRetries(FETCH_PAUSES_MS, () => fetchBranch(repository, remote));
  return { base: ref, onto: remote.branch };
}
