// Landing on a branch of the user's own repository.

import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import type { Landed } from '../../model/status/landing.js';
import { fastForward } from '../../system/git/fast-forward.js';
import { isAncestor, requireCommit } from '../../system/git/repository.js';
import { withLock } from '../../system/process/lock.js';
import { markDone } from '../../work/change/index-status.js';
import { whyUnfitToLand } from '../../work/combine/guard.js';
import { commitLine, passingLine, plansOf, queueOn } from './line.js';
import { type LandingContext, type Progress, readMembers } from './spec.js';

interface Prepared extends Progress {
  start: string;
  tip: string;
}

export type Move = Progress | { moved: true } | { blocked: string };

/** Replays and gates the checkpoints on the target as it is now. */
export async function prepareLanding(context: LandingContext, attempt: number): Promise<Progress> {
  const { record, repository, spec } = context;
  const start = await requireCommit(repository, `refs/heads/${spec.onto}`);
  const members = readMembers(record);
  const line = await passingLine(context, await queueOn(context, start, members, spec));
  const tip = await commitLine(context, line);
  const progress = { plans: plansOf(members, line), failures: line.failures, warnings: line.warnings };
  writeJson(fileOf(context, attempt), { ...progress, start, tip } satisfies Prepared);
  return progress;
}

/** Moves the target to what that attempt prepared, unless it has moved since. */
export async function moveTarget(context: LandingContext, attempt: number): Promise<Move> {
  const { home, record, repository, spec } = context;
  const prepared = readJsonIfWhole<Prepared>(fileOf(context, attempt));
  if (!prepared) return { moved: true };
  const { start, tip, failures } = prepared;
  const unfit = await whyUnfitToLand(context, { start, tip, runs: readMembers(record).map(({ run }) => run) });
  if (unfit) return { blocked: safeText(context, unfit) };

  const checkout = { ...repository, ...spec.checkout };
  const obstacle = await withLock(home.lock('landing', repository.commonDir), async (): Promise<Move | null> => {
    const now = (): Promise<string> => requireCommit(repository, `refs/heads/${spec.onto}`);
    const blocked = tip !== start && (await now()) === start && (await fastForward(checkout, spec.onto, start, tip));
    if (tip === start || (await isAncestor(repository, tip, await now()))) return null;
    return blocked && (await now()) === start ? { blocked: safeText(context, blocked) } : { moved: true };
  });
  if (obstacle) return obstacle;

  const plans = prepared.plans.map((one): Landed => (one.state === 'pending' ? { ...one, state: 'landed' } : one));
  const done = plans.filter(({ state }) => state === 'landed' || state === 'already_landed').map(({ run }) => run);
  return { plans, failures, warnings: await markDone(context, done) };
}

function fileOf({ record }: LandingContext, attempt: number): string {
  return record.path('attempts', `${Number(attempt)}.json`);
}
