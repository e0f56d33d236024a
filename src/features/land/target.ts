// Landing on a branch of the user's own repository.

import { dirname, resolve } from 'node:path';
import { isDiskFull, messageOf } from '../../base/errors.js';
import { isInside, readJsonIfWhole, writeJson } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import type { Landed } from '../../model/status/landing.js';
import { NO_PLAN_FILE, type PlanName } from '../../model/status/run.js';
import { updateIndex } from '../../system/backlog/index-file.js';
import { fastForward } from '../../system/git/fast-forward.js';
import { isAncestor, requireCommit } from '../../system/git/repository.js';
import { withLock } from '../../system/process/lock.js';
import { gatedLine } from './line.js';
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
  const { tip, ...progress } = await gatedLine(context, start, readMembers(record));
  writeJson(fileOf(context, attempt), { ...progress, start, tip } satisfies Prepared);
  return progress;
}

/** Moves the target to what that attempt prepared, unless it has moved since. */
export async function moveTarget(context: LandingContext, attempt: number): Promise<Move> {
  const { home, repository, spec } = context;
  const prepared = readJsonIfWhole<Prepared>(fileOf(context, attempt));
  if (!prepared) return { moved: true };
  const { start, tip, failures } = prepared;
  const obstacle = await withLock(home.lock('landing', repository.commonDir), async (): Promise<Move | null> => {
    const now = (): Promise<string> => requireCommit(repository, `refs/heads/${spec.onto}`);
    const blocked = tip !== start && (await now()) === start && (await fastForward(repository, spec.onto, start, tip));
    if (tip === start || (await isAncestor(repository, tip, await now()))) return null;
    return blocked && (await now()) === start ? { blocked: safeText(context, blocked) } : { moved: true };
  });
  if (obstacle) return obstacle;

  const plans = prepared.plans.map((one): Landed => (one.state === 'pending' ? { ...one, state: 'landed' } : one));
  const done = plans.filter(({ state }) => state === 'landed' || state === 'already_landed').map(({ plan }) => plan);
  return { plans, failures, warnings: await markDone(context, done) };
}

/** A failure is only a warning. */
export async function markDone(context: StepContext, plans: PlanName[]): Promise<string[]> {
  const { root } = context.repository;
  try {
    for (const { id, path } of plans.filter(
      (one) => one.path !== NO_PLAN_FILE && isInside(root, resolve(root, one.path)),
    )) {
      // Any other word is a person's, or a later run's.
      await updateIndex(context.home, dirname(resolve(root, path)), id, ({ status }) =>
        status === 'IMPLEMENTED' ? 'DONE' : null,
      );
    }
    return [];
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return [safeText(context, `The index of plans could not be updated: ${messageOf(error)}`)];
  }
}

function fileOf({ record }: LandingContext, attempt: number): string {
  return record.path('attempts', `${Number(attempt)}.json`);
}
