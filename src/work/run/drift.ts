import { listOf } from '../../base/text/plain.js';
import { inScope } from '../../plan/scope.js';
import type { Plan } from '../../plan/types.js';
import { changedPaths, changedSince } from '../../system/git/diff.js';
import type { GitPlace } from '../../system/git/git.js';

/** Says which in-scope files changed between the plan's commit and `origin`, and which between there and `base`. */
export async function describeDrift(place: GitPlace, plan: Plan, origin: string, base = origin): Promise<string[]> {
  const [since, beneath] = await Promise.all([
    changedSince(place, plan.plannedAt ? [plan.plannedAt] : [], origin),
    origin === base ? [] : changedPaths(place, origin, base),
  ]);
  const inherited = beneath.filter((path) => inScope(plan, path));
  const expected = `The plans that this one builds on changed ${listOf(inherited)}, which is no drift.`;
  return [...driftOf(plan, since), ...(inherited.length ? [expected] : [])];
}

export function driftOf(plan: Plan, changedSinceCommit: Map<string, string[]>): string[] {
  if (!plan.plannedAt) return [];
  const drifted = changedSinceCommit.get(plan.plannedAt)?.filter((path) => inScope(plan, path));
  if (!drifted) return [`The plan was written at ${plan.plannedAt}, which is not a commit here, so drift is unknown.`];
  return drifted.length ? [`Drift: since the plan was written at ${plan.plannedAt}, ${listOf(drifted)} changed.`] : [];
}
