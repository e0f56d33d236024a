// Which of a landing's members may go onto a target, and what of each it lacks. Nothing is run or changed.

import { safeText } from '../../base/safe-text.js';
import { oneLine } from '../../base/text/plain.js';
import type { Landed } from '../../model/status/landing.js';
import type { Backlog } from '../../system/backlog/folder.js';
import type { Checkpoint } from '../../work/change/change.js';
import { Changes } from '../../work/change/changes.js';
import { missingDependencies, missingOwnPart } from '../../work/change/dependencies.js';
import { describeHandWork, handWorkOn } from '../../work/change/hand-work.js';
import { isHeldBack } from '../../work/change/held-back.js';
import { Target } from '../../work/change/target.js';
import type { Member, Place } from '../../work/combine/members.js';

const MAX_NAMED = 10;

/** A member that nothing stops by itself. */
export interface Selected {
  /** Its `base` is where its replay starts. */
  member: Member;
  /** What it builds on and the target lacks. */
  missing: Checkpoint[];
}

export function targetAt({ home, repository }: Place, tip: string): Target {
  return new Target(Changes.in(home, repository.root), repository, tip);
}

export function checkpointOf(target: Target, { run }: Member): Checkpoint {
  return target.changes.of(run).checkpointOf(run);
}

/** Or else what has become of it. With `again`, work that was reverted counts as work that never landed. */
export async function select(
  target: Target,
  backlog: Backlog,
  member: Member,
  { again = false },
): Promise<Selected | Partial<Landed>> {
  const checkpoint = checkpointOf(target, member);
  const { state, from } = await target.presenceOf(checkpoint);
  const row = backlog.rowOf(member.plan.path);
  if (state !== 'landed' && isHeldBack(checkpoint.change, row)) {
    const detail = `the index marks it "${oneLine(row?.cell ?? '', 100)}". To land it, set that to IMPLEMENTED`;
    return { state: 'held_back', detail: safeText(target.repository, detail) };
  }
  const byHand = await unlandedHandWork(target, checkpoint);
  if (byHand) return { state: 'edited', detail: safeText(target.repository, `its worktree has ${byHand}`) };
  if (state === 'landed') return { state: 'already_landed' };
  if (state === 'reverted' && !again) return { state: 'reverted' };
  if (state === 'gone')
    return { state: 'refused', detail: 'git no longer has its checkpoint. Execute it with --again' };
  return { member: { ...member, base: from }, missing: await missingDependencies(target, backlog, checkpoint) };
}

/** For a member that is left out because these are. */
export function behind(backlog: Backlog, missing: Checkpoint[]): Partial<Landed> {
  const named = missing.slice(0, MAX_NAMED);
  const isStopped = missing.some(({ change, run }) => isHeldBack(change, backlog.rowOf(run.plan.path)));
  return {
    state: 'behind',
    against: named.map(({ run }) => run.plan.id),
    needs: isStopped ? [] : named.map(({ run }) => run.id),
  };
}

/** For a member whose worktree was rebased over its own earlier checkpoint, which the target lacks. */
export async function behindItself(target: Target, member: Member): Promise<Partial<Landed> | null> {
  const earlier = await missingOwnPart(target, checkpointOf(target, member));
  const fix = 'Bring that there first, as by a push or a cherry-pick';
  return earlier
    ? { state: 'behind', detail: `it goes on from its checkpoint ${earlier.commit.slice(0, 12)}. ${fix}` }
    : null;
}

async function unlandedHandWork(target: Target, checkpoint: Checkpoint): Promise<string | null> {
  const work = await handWorkOn(target.repository, checkpoint);
  const commits: string[] = [];
  for (const commit of work.commits) {
    const isTaken = (await target.has(checkpoint)) && (await target.hasCommit(commit, checkpoint));
    if (!isTaken) commits.push(commit);
  }
  return describeHandWork({ ...work, commits });
}
