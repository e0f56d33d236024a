import { sideCheckout } from '../../engine/checkouts.js';
import { type Needs, type PreflightResult, requireReady, runPreflight } from '../../engine/preflight.js';
import { worktreeOf } from '../../engine/worktree.js';
import { programsFor } from '../../plan/gates/programs.js';
import { copyIncludedFiles } from '../../system/git/included.js';
import { commitHooks } from '../../system/git/repository.js';
import { saveNotes } from '../../system/git/worktree.js';
import { chooseExecutor } from './choose-executor.js';
import { deferredOf, type PlanContext } from './draft.js';
import { describeDrift } from './drift.js';
import { settleGates } from './trial.js';

/** Creates the worktree and proves, without a token, that the run can work in it. */
export async function preflight(
  context: PlanContext,
  attempt: number,
): Promise<PreflightResult & { deferred?: string[] }> {
  const { repository, spec } = context;
  const result = await runPreflight(context, async (warnings) => {
    const [checkout] = await Promise.all([
      worktreeOf(context),
      spec.gates.length && sideCheckout(context, 'clean', { include: true }),
    ]);
    // What was missing may have been a file that the user has added since.
    if (attempt > 1) {
      const included = await copyIncludedFiles(repository, checkout.root);
      saveNotes(checkout, { neverCaptured: [...new Set([...checkout.notes.neverCaptured, ...included])] });
    }
    const needs: Needs = {
      key: `preflight-${attempt}`,
      checkout,
      owner: 'executor',
      setup: spec.setup,
      probes: spec.plan.environment.probes,
      programs: programsFor(spec.gates),
    };
    await Promise.all([requireReady(context, needs, warnings), noteRisks(context, warnings)]);
    await settleGates(context, attempt);
    warnings.push(...(spec.trial?.warnings ?? []));
    saveNotes(checkout, { setUp: true });
  });
  return { ...result, deferred: deferredOf(spec, context.env) };
}

async function noteRisks(context: PlanContext, warnings: string[]): Promise<void> {
  const { repository, spec } = context;
  const [drift, hooks] = await Promise.all([
    describeDrift(repository, spec.plan, spec.origin, spec.base),
    commitHooks(repository),
  ]);
  warnings.push(...drift, ...(await chooseExecutor(context)));
  for (const hook of hooks) {
    warnings.push(
      `Improve runs no git hooks, so your ${hook} hook is passed over. To keep its check, add it to "gates".`,
    );
  }
}
