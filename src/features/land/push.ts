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
import type { Change } from '../../work/change/change.js';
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

/**
 * `members` are one plan, or those of its parts that the target lacks. `onto` is the branch that the pull request goes
 * to, and `head` the tip of its own, if it has one.
 */
export async function pushBranch(
  context: LandingContext,
  consent: Consent,
  members: Member[],
  published: Published,
  { onto, head }: { onto: Target; head: string | null },
): Promise<Pushed> {
  const { home, repository } = context;
  const { remote, branch, pushes } = published;
  const member = members.at(-1) as Member;
  const base = onto.tip;
  const refused = (detail: string): Pushed => ({ leftOut: { state: 'refused', detail: safeText(context, detail) } });
  const conflict = (paths: string[]): Pushed => ({
    leftOut: { state: 'conflict', paths: namedPaths(context, paths), conflictsWith: base },
  });

  const there = head ? await pushesIn(repository, checkpointOf(onto, member).change, pushes, head) : [];
  const last = there.at(-1);
  const isAllOurs =
    !head ||
    (!!last &&
      (await commitsBetween(repository, last.root, head)).every((id) => pushes.some(({ commit }) => commit === id)));
  const further = last && (await furtherSteps(onto, members, there));
  // After a squash of the pull request below it, the branch would show that one's commits as its own.
  const adds = head && last && further && (!isAllOurs || (await isAncestor(repository, last.root, base)));
  const byHand = `Improve overwrites no such commit. Bring ${member.checkpoint.slice(0, 12)} into that branch yourself.`;
  if (!adds && !isAllOurs) return refused(`someone else has pushed to ${branch} on ${remote}. ${byHand}`);
  if (adds && !further.length) {
    // GitHub follows no attributes.
    const merged = await mergeTrees(repository, base, head, { attributes: false });
    return 'conflicts' in merged ? conflict(merged.conflicts) : { head, isNew: false };
  }

  const parent = adds ? head : base;
  const stranded = adds ? null : await behindItself(onto, member);
  if (stranded) return { leftOut: stranded };
  const steps = adds ? further : await Promise.all(members.map((one) => wholeStep(onto, one)));
  const line = await passingLine(context, {
    start: parent,
    backlog: backlogOf(context),
    selected: steps.map((step) => ({ member: step, missing: [], planKey: checkpointOf(onto, step).change.planKey })),
    settled: new Map(),
  });
  const { state, paths = [], detail } = [...line.outcomes.values()].find((outcome) => outcome.state) ?? {};
  if (state === 'conflict' && !adds) return conflict(paths);
  if (state === 'conflict')
    return refused(`it conflicts in ${listOf(paths)} with newer commits on ${branch}. ${byHand}`);
  if (state) return { leftOut: { state, detail: detail ?? null }, failures: line.failures };

  const commit = await commitLine(context, line);
  const unfit = await whyUnfitToLand(context, { start: parent, tip: commit, runs: members.map(({ run }) => run) });
  if (unfit) return refused(unfit);
  const other = adds ? base : head;
  const onRemote: Known = other ? [parent, other] : [parent];
  const root = adds ? last.root : base;
  const noted = steps.map(({ run, checkpoint }) => ({
    commit: line.outcomes.get(run)?.commit as string,
    checkpoint,
    root,
  }));
  // A later part may have taken out what an earlier commit still has.
  for (const [at, step] of steps.entries()) {
    const stopped = await whySecretsStopIt(context, consent, step, { commit: noted[at]?.commit ?? commit, onRemote });
    if (stopped) return { leftOut: stopped };
  }
  const earlier = pushes.filter((one) => !noted.some((fresh) => fresh.commit === one.commit));
  notePublished(new RunRecord(home, member.run), {
    pushes: [...earlier, ...noted],
    pushedAt: new Date().toISOString(),
  });
  const rejection = await push(repository, remote, { branch, commit, expected: head });
  return rejection === null
    ? { head: commit, isNew: true }
    : refused(`${remote} did not take the branch ${branch}:\n${rejection}`);
}

/** Those of Improve's commits that the branch has, oldest first. The user may have pushed a checkpoint by hand. */
async function pushesIn(repository: Repository, change: Change, pushes: Push[], head: string): Promise<Push[]> {
  const byHand = change.checkpoints.map(({ commit, base }) => ({ commit, checkpoint: commit, root: base }));
  for (const candidates of [pushes, byHand]) {
    const found: Push[] = [];
    for (const one of candidates) if (await isAncestor(repository, one.commit, head)) found.push(one);
    if (found.length) return found;
  }
  return [];
}

/** The replays that add only what is new since those pushes. Null if the checkpoints do not go on from them. */
async function furtherSteps(target: Target, members: Member[], there: Push[]): Promise<Member[] | null> {
  const changes = members.map((member) => checkpointOf(target, member).change);
  const pushed = there.map(({ checkpoint }) => target.changes.checkpointAt(checkpoint));
  if (!pushed.every((one) => one && changes.includes(one.change))) return null;

  const steps: Member[] = [];
  for (const member of members) {
    const checkpoint = checkpointOf(target, member);
    const last = pushed.findLast((one) => one?.change === checkpoint.change);
    if (last === checkpoint) continue;
    if (!last) steps.push(await wholeStep(target, member));
    else if (last.base === checkpoint.base) steps.push({ ...member, base: last.commit });
    // Whatever else a newer base has, such as the user's own commits, stays behind.
    else if (await target.at(checkpoint.base).has(last)) steps.push({ ...member, base: checkpoint.base });
    else return null;
  }
  return steps;
}

async function wholeStep(target: Target, member: Member): Promise<Member> {
  return { ...member, base: (await target.presenceOf(checkpointOf(target, member))).from };
}
