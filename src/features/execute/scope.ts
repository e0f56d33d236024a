import { traitsOf } from '../../model/commands.js';
import type { ExecutorReport } from '../../model/replies.js';
import { isPlanIndex } from '../../plan/paths.js';
import { checkScope } from '../../plan/scope.js';
import type { FileChange } from '../../system/git/diff.js';
import { entryChanges } from '../../system/git/mix.js';
import type { Checks } from '../../work/run/evidence.js';
import { otherPlansAmong } from '../../work/run/other-plans.js';
import type { PlanContext } from '../../work/run/spec.js';

const MAX_UNLISTED = 50;

/** Sorts out the changed paths that neither the plan nor the owner allows. */
export async function scopeOf(
  { repository, spec }: PlanContext,
  tree: string,
  changes: FileChange[],
  declared: ExecutorReport['extraPaths'],
): Promise<Pick<Checks, 'outOfScope' | 'undecided' | 'unlisted'>> {
  const { waivers = [], acceptedPaths = [] } = spec.existing ?? {};
  // A person's own branch may tick the plan's boxes and mark its row.
  const isExcused = (path: string): boolean =>
    path === spec.tickedList ||
    waivers.some(({ kind, what }) => kind === 'path' && what === path) ||
    (!traitsOf(spec).commits && (path === spec.path || isPlanIndex(path)));
  const reasons = new Map(spec.settings.scope === 'reviewed' ? declared.map(({ path, why }) => [path, why]) : []);
  const entries = reasons.size ? await entryChanges(repository, spec.base, tree) : [];
  const addable = entries.filter(({ path, after }) => after && reasons.get(path)?.trim()).map(({ path }) => path);
  const paths = changes.map(({ path }) => path).filter((path) => !isExcused(path));
  const { outOfScope, undecided, unlisted } = checkScope(spec.plan, paths, addable, otherPlansAmong(spec, paths));
  // The advisor pass rules on each by name, and a plan that forgot more needs a new scope.
  if (unlisted.length > MAX_UNLISTED) return { outOfScope: [...outOfScope, ...unlisted], undecided, unlisted: [] };
  return {
    outOfScope,
    undecided,
    unlisted: unlisted.map((path) => ({
      path,
      why: String(reasons.get(path)),
      acceptedBefore: acceptedPaths.includes(path),
    })),
  };
}
