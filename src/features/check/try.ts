import type { Attempt } from '../../engine/context.js';
import type { Project } from '../../engine/project.js';
import { tryInScratch } from '../../engine/scratch-preflight.js';
import type { Plan } from '../../plan/types.js';
import type { Commands } from '../../work/run/gates-and-setup.js';
import { type TriedPlan, tryPlan } from '../../work/run/trial.js';

/** A run's setup and trial on the project's base, with no agent. Text is why that run would stop. */
export function tryOnBase(
  project: Project,
  plan: Plan,
  commands: Commands,
  attempt: Attempt,
): Promise<TriedPlan | string> {
  const spec = { ...project.spec, launcher: plan.environment.launcher };
  return tryInScratch({ ...project, spec }, commands.gates, attempt, (context) =>
    tryPlan(context, { plan, ...commands }, { provesSetup: true }),
  );
}
