import { listRefs } from '../../system/git/branches.js';
import { type Commit, readCommit } from '../../system/git/commit.js';
import { hasMessageLine, holdsChanges, tipsAbove } from '../../system/git/contained.js';
import { changedAgainst } from '../../system/git/diff.js';
import { mergeTrees } from '../../system/git/merge.js';
import { findCommit, type Repository } from '../../system/git/repository.js';
import { branchOf, type RunRecord } from '../../system/store/records.js';
import { TRAILERS, trailerOf } from '../run/trailers.js';

const MAX_BRANCHES_TRIED = 20;

/** Whether a checkpoint's work is in `target`, in whichever way a person took it there. False if the commit is gone. */
export async function hasLanded(repository: Repository, checkpoint: string, target: string): Promise<boolean> {
  const commit = await readCommit(repository, checkpoint);
  if (!commit) return false;
  return (
    (await holdsChanges(repository, checkpoint, target)) ||
    (await landedAfterRebase(repository, commit, target)) ||
    landedInAStack(repository, checkpoint, target)
  );
}

/** Whether a run's approved work is nowhere any more: on no branch or tag, and not merged. */
export async function isGone(repository: Repository, record: RunRecord, checkpoint: string): Promise<boolean> {
  if (record.cleanedAs() === 'merged' || (await findCommit(repository, `refs/heads/${record.branch}`))) return false;
  if (!(await findCommit(repository, checkpoint))) return true;
  const holders = await listRefs(
    repository,
    `--contains=${checkpoint}`,
    '--count=1',
    'refs/heads',
    'refs/remotes',
    'refs/tags',
  );
  const head = await findCommit(repository, 'HEAD');
  return !holders.size && !(head && (await hasLanded(repository, checkpoint, head)));
}

/** Those of many checkpoints that cannot have landed, since `target` has touched none of their paths. It is quick. */
export async function untouchedBy(
  repository: Repository,
  runs: { checkpoint: string; base: string }[],
  target: string,
): Promise<Set<string>> {
  const [own, since] = await Promise.all([
    changedAgainst(repository, new Map(runs.map(({ checkpoint, base }) => [checkpoint, base]))),
    changedAgainst(repository, new Map(runs.map(({ base }) => [base, target]))),
  ]);
  const touched = new Map([...since].map(([base, paths]) => [base, new Set(paths)]));
  const isUntouched = ({ checkpoint, base }: (typeof runs)[number]): boolean =>
    !own.get(checkpoint)?.some((path) => touched.get(base)?.has(path));
  return new Set(runs.filter(isUntouched).map(({ checkpoint }) => checkpoint));
}

/** A rebase that resolved a conflict changed the work, and kept its message. */
async function landedAfterRebase(repository: Repository, commit: Commit, target: string): Promise<boolean> {
  const run = trailerOf(commit, TRAILERS.run);
  if (!run) return false;
  const hasItsMessage = (tip: string): Promise<boolean> =>
    hasMessageLine(repository, `${TRAILERS.run}: ${run}`, commit.id, tip);
  if (await hasItsMessage(target)) return true;
  const tip = await findCommit(repository, `refs/heads/${branchOf(run)}`);
  return !!tip && (await hasItsMessage(tip)) && holdsChanges(repository, tip, target);
}

/** A squash of a stack shows only the top plan's version of a line, so the branches above are asked too. */
async function landedInAStack(repository: Repository, checkpoint: string, target: string): Promise<boolean> {
  const merged = await mergeTrees(repository, target, checkpoint).catch(() => null);
  const above = merged && 'conflicts' in merged ? await tipsAbove(repository, checkpoint, 'refs/heads/improve') : [];
  for (const top of above.slice(0, MAX_BRANCHES_TRIED)) if (await holdsChanges(repository, top, target)) return true;
  return false;
}
