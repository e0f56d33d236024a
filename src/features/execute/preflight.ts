import { type Needs, type PreflightResult, requireReady, runPreflight } from '../../engine/preflight.js';
import { worktreeOf } from '../../engine/worktree.js';
import { programsOf } from '../../plan/gates/programs.js';
import { copyIncludedFiles } from '../../system/git/included.js';
import { commitHooks } from '../../system/git/repository.js';
import { saveNotes } from '../../system/git/worktree.js';
import { chooseExecutor } from './choose-executor.js';
import type { PlanContext } from './draft.js';
import { describeDrift } from './drift.js';

/** Creates the worktree and proves, without a token, that the run can work in it. */
export function preflight(context: PlanContext, attempt: number): Promise<PreflightResult> {
  const { repository, spec } = context;
  return runPreflight(context, async (warnings) => {
    const checkout = await worktreeOf(context);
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
      programs: [...new Set(['bash', ...spec.gates.flatMap(({ command }) => programsOf(command))])],
      gates: spec.settings.gates,
    };
    await Promise.all([requireReady(context, needs, warnings), noteRisks(context, warnings)]);
    saveNotes(checkout, { setUp: true });
  });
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
