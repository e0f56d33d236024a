// What the index of plans says of a change. A person's words there are kept, and obeyed.

import { dirname, resolve } from 'node:path';
import { isDiskFull, messageOf } from '../../base/errors.js';
import { isInside } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import type { StepContext } from '../../engine/context.js';
import { traitsOf } from '../../model/commands.js';
import { reasonInWords } from '../../model/status/cause.js';
import type { Stop } from '../../model/status/common.js';
import type { PlanName, RunStatus } from '../../model/status/run.js';
import { NO_PLAN_FILE } from '../../model/status/run.js';
import { hasNote, isOwnersStop, ownPartOf } from '../../plan/index-cell.js';
import type { IndexRow } from '../../system/backlog/index-file.js';
import { updateIndex } from '../../system/backlog/index-file.js';
import { findCommit } from '../../system/git/repository.js';
import type { PlanContext, PlanSpec } from '../run/spec.js';
import { Changes } from './changes.js';
import { Target } from './target.js';

/** Shows in the plan's row that the run is under way, or how it ended. */
export async function markIndex(context: PlanContext, ending: Stop | null): Promise<string[]> {
  const { path, plan, indexCell } = context.spec;
  const { earlierCheckpoint } = context.record.status<RunStatus>() ?? {};
  // The row goes on speaking of the checkpoint that stands.
  if (!traitsOf(context.spec).commits || (earlierCheckpoint && ending?.outcome !== 'APPROVE')) return [];
  return updateRow(context, { path, id: plan.id }, ({ status, cell }) => {
    // `reconcile` may have given the plan its row since the run began.
    if (indexCell === null && status !== 'IN PROGRESS') return null;
    // Whoever executes a plan overrules the bare status that it has then.
    const isOverruled = cell === indexCell && !earlierCheckpoint && (status === 'DONE' || !hasNote(cell));
    return (status === 'DONE' || isOwnersStop(cell)) && !isOverruled ? null : cellFor(context.spec, ending);
  });
}

/** DONE means in the branch that a plan's dependents will start from, which is the one that is checked out. */
export async function markDone(context: StepContext, runs: string[]): Promise<string[]> {
  const { home, repository } = context;
  const head = runs.length ? await findCommit(repository, 'HEAD') : null;
  if (!head) return [];
  const target = new Target(Changes.in(home, repository.root), repository, head);
  const checkpoints = runs.map((run) => target.changes.of(run).checkpointOf(run));
  await target.preload(checkpoints);

  const warnings = new Set<string>();
  for (const checkpoint of checkpoints) {
    if (!(await target.has(checkpoint))) continue;
    // Any other word is a person's, or a later run's.
    const decide = ({ status, cell }: IndexRow) =>
      status === 'IMPLEMENTED' || ownPartOf(cell) === REVERTED_CELL ? 'DONE' : null;
    for (const warning of await updateRow(context, checkpoint.run.plan, decide)) warnings.add(warning);
  }
  return [...warnings];
}

export const REVERTED_CELL = 'BLOCKED (reverted)';

/** A failure is only a warning. */
async function updateRow(
  context: StepContext,
  { id, path }: Pick<PlanName, 'id' | 'path'>,
  decide: (row: IndexRow) => string | null,
): Promise<string[]> {
  const { root } = context.repository;
  const file = resolve(root, path);
  if (path === NO_PLAN_FILE || !isInside(root, file)) return [];
  try {
    await updateIndex(context.home, dirname(file), id, decide);
    return [];
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return [safeText(context, `The index of plans could not be updated: ${messageOf(error)}`)];
  }
}

function cellFor({ indexCell, plan }: PlanSpec, ending: Stop | null): string {
  if (!ending) return 'IN PROGRESS';
  if (ending.outcome === 'CANCELLED') return ownPartOf(indexCell ?? 'TODO');
  if (ending.outcome === 'APPROVE') return plan.deferred.length ? 'IMPLEMENTED (ACCEPTANCE PENDING)' : 'IMPLEMENTED';
  return `BLOCKED (${reasonInWords(ending)})`;
}
