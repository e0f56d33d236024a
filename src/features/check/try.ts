import { sha256 } from '../../base/ids.js';
import { sideCheckout } from '../../engine/checkouts.js';
import type { Attempt, StepContext } from '../../engine/context.js';
import { requirePrograms, runPreflight } from '../../engine/preflight.js';
import type { Project } from '../../engine/project.js';
import { requireSandbox } from '../../engine/sandbox/check.js';
import { withScratchContext } from '../../engine/scratch.js';
import { programsFor } from '../../plan/gates/programs.js';
import type { Gate, Plan } from '../../plan/types.js';
import type { Commands } from '../execute/commands.js';
import { type TriedPlan, tryPlan } from '../execute/trial.js';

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

/** Proves the sandbox and finds the gates' programs, and then does the work. Text is what failed. */
export function tryInScratch<T extends object>(
  project: Project,
  gates: Gate[],
  attempt: Attempt,
  work: (context: StepContext) => Promise<T>,
): Promise<T | string> {
  const { home, repository, spec } = project;
  return withScratchContext(
    `try-${sha256(repository.root).slice(0, 8)}`,
    { ...attempt, home, repository, spec },
    async (context) => {
      let result: T | undefined;
      const { failure } = await runPreflight(context, async () => {
        const { root } = await sideCheckout(context, 'clean', { include: true });
        requirePrograms(
          await requireSandbox(context, 'sandbox', { checkout: root, owner: 'gates' }, programsFor(gates)),
        );
        result = await work(context);
      });
      return failure?.detail ?? (result as T);
    },
  );
}
