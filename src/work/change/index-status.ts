import { dirname, resolve } from 'node:path';
import { isDiskFull, messageOf } from '../../base/errors.js';
import { isInside } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { reasonInWords } from '../../model/status/cause.js';
import type { Stop } from '../../model/status/common.js';
import type { RunStatus } from '../../model/status/run.js';
import { updateIndex } from '../../system/backlog/index-file.js';
import type { PlanContext } from '../run/spec.js';

/** Shows in the plan's index row that the run is under way, or how it ended. A failure is only a warning. */
export async function markIndex(context: PlanContext, ending: Stop | null): Promise<string[]> {
  const { repository, path, plan, indexCell } = context.spec;
  const { earlierCheckpoint } = context.record.status<RunStatus>() ?? {};
  // The row goes on speaking of the checkpoint that stands.
  if (earlierCheckpoint && ending?.outcome !== 'APPROVE') return [];
  const file = resolve(repository.root, path);
  if (indexCell === null || !isInside(repository.root, file)) return [];
  try {
    await updateIndex(context.home, dirname(file), plan.id, ({ status, cell }) => {
      // A person who marked the row meanwhile has the last word.
      if ((cell !== indexCell || earlierCheckpoint) && ['DONE', 'REJECTED'].includes(status)) return null;
      return cellFor(context, ending);
    });
    return [];
  } catch (error) {
    if (isDiskFull(error)) throw error;
    return [safeText(context, `The index of plans could not be updated: ${messageOf(error)}`)];
  }
}

function cellFor({ spec }: PlanContext, ending: Stop | null): string | null {
  if (!ending) return 'IN PROGRESS';
  if (ending.outcome === 'CANCELLED') return spec.indexCell;
  if (ending.outcome === 'APPROVE')
    return spec.plan.deferred.length ? 'IMPLEMENTED (ACCEPTANCE PENDING)' : 'IMPLEMENTED';
  return `BLOCKED (${reasonInWords(ending)})`;
}
