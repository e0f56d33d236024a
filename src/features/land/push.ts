// Brings one plan's branch on the remote up to its checkpoint. Commits are added, and replaced only if all are Improve's.

import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import type { Failure } from '../../model/status/integrate.js';
import type { Landed } from '../../model/status/landing.js';
import type { Known } from '../../system/git/added-secrets.js';
import { commitsBetween } from '../../system/git/history.js';
import { mergeTrees } from '../../system/git/merge.js';
import { push } from '../../system/git/remote.js';
import type { Repository } from '../../system/git/repository.js';
import { isAncestor } from '../../system/git/repository.js';
import { notePublished, type Published, type Push } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import type { Change, Checkpoint } from '../../work/change/change.js';
import type { Target } from '../../work/change/target.js';
import { namedPaths } from '../../work/combine/combine.js';
import { whyUnfitToLand } from '../../work/combine/guard.js';
import type { Member } from '../../work/combine/members.js';
import { backlogOf } from '../../work/combine/members.js';
import type { Consent } from './consent.js';
import { commitLine, passingLine } from './line.js';
import { whySecretsStopIt } from './secrets.js';
import { behindItself, checkpointOf } from './select.js';
import type { LandingContext } from './spec.js';

export type Pushed = { head: string; isNew: boolean } | { leftOut: Partial<Landed>; failures?: Failure[] };

/** `onto` is the branch that the pull request goes to, and `head` the tip of its own, if it has one. */
export async function pushBranch(
  context: LandingContext,
  consent: Consent,
  member: Member,
  published: Published,
  { onto, head }: { onto: Target; head: string | null },
): Promise<Pushed> {
  const { home, repository } = context;
  const { remote, branch, pushes } = published;
  const record = new RunRecord(home, member.run);
  const base = onto.tip;
  const checkpoint = checkpointOf(onto, member);
  const refused = (detail: string): Pushed => ({ leftOut: { state: 'refused', detail: safeText(context, detail) } });
  const conflict = (paths: string[]): Pushed => ({
    leftOut: { state: 'conflict', paths: namedPaths(context, paths), conflictsWith: base },
  });

  const last = head && (await lastPushIn(repository, checkpoint.change, pushes, head));
  const isAllOurs =
    !head ||
    (!!last &&
      (await commitsBetween(repository, last.root, head)).every((id) => pushes.some(({ commit }) => commit === id)));
  const from = last && (await startAfter(onto, last, checkpoint));
  // After a squash of the pull request below it, the branch would show that one's commits as its own.
  const adds = head && last && from && (!isAllOurs || (await isAncestor(repository, last.root, base)));
  const byHand = `Improve overwrites no such commit. Bring ${member.checkpoint.slice(0, 12)} into that branch yourself.`;
  if (!adds && !isAllOurs) return refused(`someone else has pushed to ${branch} on ${remote}. ${byHand}`);
  if (adds && last.checkpoint === member.checkpoint) {
    // GitHub follows no attributes.
    const merged = await mergeTrees(repository, base, head, { attributes: false });
    return 'conflicts' in merged ? conflict(merged.conflicts) : { head, isNew: false };
  }

  const parent = adds ? head : base;
  const stranded = adds ? null : await behindItself(onto, member);
  if (stranded) return { leftOut: stranded };
  const step = { ...member, base: adds ? from : (await onto.presenceOf(checkpoint)).from };
  const line = await passingLine(context, {
    start: parent,
    backlog: backlogOf(context),
    selected: [{ member: step, missing: [], planKey: checkpoint.change.planKey }],
    settled: new Map(),
  });
  const { state, paths = [], detail } = line.outcomes.get(member.run) ?? {};
  if (state === 'conflict' && !adds) return conflict(paths);
  if (state === 'conflict')
    return refused(`it conflicts in ${listOf(paths)} with newer commits on ${branch}. ${byHand}`);
  if (state) return { leftOut: { state, detail: detail ?? null }, failures: line.failures };

  const commit = await commitLine(context, line);
  const unfit = await whyUnfitToLand(context, { start: parent, tip: commit, runs: [member.run] });
  if (unfit) return refused(unfit);
  const other = adds ? base : head;
  const onRemote: Known = other ? [parent, other] : [parent];
  const stopped = await whySecretsStopIt(context, consent, member, { commit, onRemote });
  if (stopped) return { leftOut: stopped };
  const noted = { commit, checkpoint: member.checkpoint, root: adds ? last.root : base };
  notePublished(record, { pushes: [...pushes.filter((one) => one.commit !== commit), noted] });
  const rejection = await push(repository, remote, { branch, commit, expected: head });
  return rejection === null
    ? { head: commit, isNew: true }
    : refused(`${remote} did not take the branch ${branch}:\n${rejection}`);
}

/** The newest of Improve's commits that the branch has. The user may have pushed a checkpoint by hand. */
async function lastPushIn(repository: Repository, change: Change, pushes: Push[], head: string): Promise<Push | null> {
  const byHand = change.checkpoints
    .toReversed()
    .map(({ commit, base }) => ({ commit, checkpoint: commit, root: base }));
  for (const one of [...pushes.toReversed(), ...byHand]) if (await isAncestor(repository, one.commit, head)) return one;
  return null;
}

/** Where a replay starts that adds only what is new since that push. Null if the checkpoint does not go on from it. */
async function startAfter(target: Target, last: Push, checkpoint: Checkpoint): Promise<string | null> {
  const pushed = checkpoint.change.checkpoints.find(({ commit }) => commit === last.checkpoint);
  if (!pushed) return null;
  if (pushed.base === checkpoint.base) return pushed.commit;
  // Whatever else a newer base has, such as the user's own commits, stays behind.
  return (await target.at(checkpoint.base).has(pushed)) ? checkpoint.base : null;
}
