// Brings one plan's branch on the remote up to its checkpoint. Commits are added, and replaced only if all are Improve's.

import { safeText } from '../../base/safe-text.js';
import { excerpt } from '../../base/text/excerpt.js';
import { listOf } from '../../base/text/plain.js';
import type { Failure } from '../../model/status/integrate.js';
import type { Landed } from '../../model/status/landing.js';
import type { RunStatus } from '../../model/status/run.js';
import type { Known } from '../../system/git/added-secrets.js';
import { commitsBetween } from '../../system/git/history.js';
import { mergeTrees } from '../../system/git/merge.js';
import { push } from '../../system/git/remote.js';
import { isAncestor } from '../../system/git/repository.js';
import { notePublished, type Published, type Push } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import { hasCheckpoint } from '../../work/change/earlier-runs.js';
import { lineageOf } from '../../work/change/lineage.js';
import { namedPaths } from '../../work/combine/combine.js';
import { gatesAt } from '../../work/combine/gates.js';
import type { Member } from '../../work/combine/members.js';
import { verifyCommit } from '../../work/combine/verify.js';
import { commitFor, tryOn } from './commit.js';
import type { Consent } from './consent.js';
import { whySecretsStopIt } from './secrets.js';
import type { LandingContext } from './spec.js';

export type Pushed = { head: string; isNew: boolean } | { leftOut: Partial<Landed>; failures?: Failure[] };

/** `base` is the tip of the branch that the pull request goes to, and `head` that of its own, if it has one. */
export async function pushBranch(
  context: LandingContext,
  consent: Consent,
  member: Member,
  published: Published,
  { base, head }: { base: string; head: string | null },
): Promise<Pushed> {
  const { home, repository } = context;
  const { remote, branch, pushes } = published;
  const record = new RunRecord(home, member.run);
  const refused = (detail: string): Pushed => ({ leftOut: { state: 'refused', detail: safeText(context, detail) } });
  const conflict = (paths: string[]): Pushed => ({
    leftOut: { state: 'conflict', paths: namedPaths(context, paths), conflictsWith: base },
  });

  const last = head && (await lastPushIn(context, record, pushes, head));
  const isAllOurs =
    !head ||
    (!!last &&
      (await commitsBetween(repository, last.root, head)).every((id) => pushes.some(({ commit }) => commit === id)));
  const goesOn = !!last && (await isAncestor(repository, last.checkpoint, member.checkpoint));
  // After a squash of the pull request below it, the branch would show that one's commits as its own.
  const adds = head && last && goesOn && (!isAllOurs || (await isAncestor(repository, last.root, base)));
  const byHand = `Improve overwrites no such commit. Bring ${member.checkpoint.slice(0, 12)} into that branch yourself.`;
  if (!adds && !isAllOurs) return refused(`someone else has pushed to ${branch} on ${remote}. ${byHand}`);
  if (adds && last.checkpoint === member.checkpoint) {
    const merged = await mergeTrees(repository, base, head);
    return 'conflicts' in merged ? conflict(merged.conflicts) : { head, isNew: false };
  }

  const [parent, change] = adds ? [head, { ...member, base: last.checkpoint }] : [base, member];
  const trial = await tryOn(repository, parent, change);
  if ('conflicts' in trial && !adds) return conflict(trial.conflicts);
  if ('conflicts' in trial)
    return refused(`it conflicts in ${listOf(trial.conflicts)} with newer commits on ${branch}. ${byHand}`);

  let gates = trial.commit === member.checkpoint ? [] : await gatesAt(context, trial.commit, member);
  if (gates.some(({ passed }) => !passed)) gates = await gatesAt(context, trial.commit, member, 'again');
  const failures = gates.flatMap(({ passed, ...gate }): Failure[] =>
    passed
      ? []
      : [{ ...gate, output: excerpt(gate.output, 1200), plan: member.plan.id, cause: 'base', brokenBy: null }],
  );
  if (failures.length) return { leftOut: { state: 'gates_failed' }, failures };

  const commit = await commitFor(context, change, { parent, trial: trial.commit, gates });
  const doubt = (await verifyCommit(home, repository, commit)).checks.find(({ passed }) => !passed);
  if (doubt) return refused(`its commit does not verify. ${doubt.detail}`);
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
async function lastPushIn(
  { repository }: LandingContext,
  record: RunRecord,
  pushes: Push[],
  head: string,
): Promise<Push | null> {
  const runs = lineageOf(record).map((one) => one.status() as RunStatus);
  const byHand = runs
    .filter(hasCheckpoint)
    .map(({ checkpoint, base }) => ({ commit: checkpoint, checkpoint, root: base }));
  for (const one of [...pushes.toReversed(), ...byHand]) if (await isAncestor(repository, one.commit, head)) return one;
  return null;
}
