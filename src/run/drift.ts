import { changedPaths } from '../git/diff.js';
import type { GitPlace } from '../git/git.js';
import { findCommit } from '../git/repository.js';
import { inScope } from '../plan/scope.js';
import type { Plan } from '../plan/types.js';
import { listOf } from '../text/plain.js';

/** Says which in-scope files changed between the plan's commit and `origin`, and which between there and `base`. */
export async function describeDrift(place: GitPlace, plan: Plan, origin: string, base = origin): Promise<string[]> {
  const changed = async (from: string, to: string): Promise<string[]> =>
    from === to ? [] : (await changedPaths(place, from, to)).filter((path) => inScope(plan, path));
  const plannedAt = plan.plannedAt && (await findCommit(place, plan.plannedAt));
  const [drifted, inherited] = await Promise.all([changed(plannedAt || origin, origin), changed(origin, base)]);
  return [
    plan.plannedAt &&
      !plannedAt &&
      `The plan was written at ${plan.plannedAt}, which is not a commit here, so drift is unknown.`,
    drifted.length && `Drift: since the plan was written at ${plan.plannedAt}, ${listOf(drifted)} changed.`,
    inherited.length &&
      `The plans that this one builds on changed ${listOf(inherited)}. That is expected, and is not drift.`,
  ].filter((sentence) => typeof sentence === 'string');
}
