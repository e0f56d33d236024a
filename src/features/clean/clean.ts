import { messageOf, Refusal } from '../../base/errors.js';
import { remove, writeAtomically } from '../../base/files.js';
import { deleteRefs, refNamed } from '../../system/git/branches.js';
import type { Repository } from '../../system/git/repository.js';
import { removeWorktree } from '../../system/git/worktree.js';
import { RunRecord } from '../../system/store/records.js';
import type { BranchedStatus } from '../../work/change/removal.js';
import { type Leftover, leftoverOf, type RepositoryState } from './leftovers.js';

/** Judging a worktree is mostly waiting for git. */
const AT_ONCE = 4;

export interface Cleaning {
  /** False if this only says what would be removed. */
  done: boolean;
  remove: Leftover[];
  keep: Leftover[];
}

/** Sorts what these runs have left into what may go and what must stay. It removes nothing. */
export async function planCleaning(
  current: RepositoryState,
  runs: BranchedStatus[],
  force: boolean,
): Promise<Cleaning> {
  const found: Leftover[] = [];
  for (let at = 0; at < runs.length; at += AT_ONCE) {
    const some = await Promise.all(runs.slice(at, at + AT_ONCE).map((run) => leftoverOf(current, run)));
    found.push(...some.filter((leftover) => leftover !== null));
  }
  const mayGo = ({ state }: Leftover): boolean =>
    state === 'merged' || state === 'abandoned' || (force && state !== 'in_use');
  return { done: false, remove: found.filter(mayGo), keep: found.filter((leftover) => !mayGo(leftover)) };
}

/** One that cannot be removed is kept with the reason, and the others still go. */
export async function carryOut({ home, changes, repository }: RepositoryState, plan: Cleaning): Promise<Cleaning> {
  const result: Cleaning = { done: true, remove: [], keep: [...plan.keep] };
  for (const leftover of plan.remove) {
    const { id, worktree, cache, refs, landedAs } = leftover;
    try {
      const record = new RunRecord(home, id);
      if (record.status()?.phase !== 'finished' || (refs.length && record.successor()))
        throw new Error('a new run has taken it over');
      // The refs go last: if this is cut short, they still hold the work, and the next clean finds them.
      if (worktree) await removeWorktree(home, repository, worktree);
      if (cache) await remove(cache);
      if (refs.length) writeAtomically(record.path('cleaned'), leftover.state);
      if (landedAs) writeAtomically(new RunRecord(home, changes.of(id).current.id).path('landed-as'), landedAs);
      await deleteRefs(repository, refs);
      result.remove.push(leftover);
    } catch (error) {
      result.keep.push({ ...leftover, state: 'in_use', why: messageOf(error) });
    }
  }
  return result;
}

/** The named branch, or else the current one and the remote's default. Never Improve's own, which may go too. */
export async function mergeTargets(repository: Repository, into?: string): Promise<string[]> {
  const refs = await Promise.all((into ? [into] : ['HEAD', 'origin/HEAD']).map((name) => refNamed(repository, name)));
  const targets = refs.flatMap((ref) => (ref && !/^refs\/(heads\/)?improve\//.test(ref) ? [ref] : []));
  if (into && !targets.length) {
    throw new Refusal('no_branch', `"${into}" is not a branch of yours. Give --into one such as main or origin/main.`);
  }
  return targets;
}
