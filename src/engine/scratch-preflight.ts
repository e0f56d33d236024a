import { sha256 } from '../base/ids.js';
import { programsFor } from '../plan/gates/programs.js';
import type { Gate } from '../plan/types.js';
import { sideCheckout } from './checkouts.js';
import type { Attempt, StepContext } from './context.js';
import { requirePrograms, runPreflight } from './preflight.js';
import type { Project } from './project.js';
import { requireSandbox } from './sandbox/check.js';
import { withScratchContext } from './scratch.js';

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
