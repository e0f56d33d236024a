import { readFileSync } from 'node:fs';
import { entryAt, writeAtomically } from '../../base/files.js';
import { listOf } from '../../base/text/plain.js';
import { sideCheckout } from '../../engine/checkouts.js';
import { type Needs, type PreflightResult, requireReady, runPreflight } from '../../engine/preflight.js';
import { checkOwnCheckout } from '../../engine/sandbox/own-checkout.js';
import { traitsOf } from '../../model/commands.js';
import { programsFor } from '../../plan/gates/programs.js';
import { capture } from '../../system/git/candidate.js';
import { changedPaths } from '../../system/git/diff.js';
import { installedHooks } from '../../system/git/repository.js';
import { removeWorktree, resetTo, saveNotes, type Worktree } from '../../system/git/worktree.js';
import { describeDrift } from '../../work/run/drift.js';
import type { PlanContext } from '../../work/run/spec.js';
import { deferredOf } from '../../work/run/spec.js';
import { settleGates } from '../../work/run/trial.js';
import { chooseExecutor } from './choose-executor.js';
import { layConflicts, prepareWorktree, treeForSetup } from './prepare-worktree.js';

/** Makes the worktree ready and proves, without a token, that the run can work. */
export async function preflight(
  context: PlanContext,
  attempt: number,
): Promise<PreflightResult & { deferred?: string[] }> {
  const { home, repository, spec } = context;
  const isSpare = !traitsOf(spec).hasExecutor;
  const result = await runPreflight(context, async (warnings) => {
    const [checkout] = await Promise.all([
      // A worktree that a person has worked in is not the place to try things out.
      isSpare ? sideCheckout(context, 'proof', { include: true }) : prepareWorktree(context, attempt),
      spec.gates.length && sideCheckout(context, 'clean', { include: true }),
    ]);
    const needs: Needs = {
      key: `preflight-${attempt}`,
      checkout,
      owner: isSpare ? 'gates' : 'executor',
      setup: spec.setup,
      probes: spec.plan.environment.probes,
      programs: programsFor(spec.gates),
      models: [...(isSpare ? [] : [spec.executor]), spec.settings.critic],
      executor: isSpare ? undefined : spec.executor,
      tree: isSpare ? undefined : await treeWithEdits(context, checkout, attempt, warnings),
      holdsWork: !isSpare && mayHoldWork(context, checkout, attempt),
      isSpare,
      triesServices: true,
    };
    if (spec.gates.length) warnings.push(...checkOwnCheckout(context, checkout.root));
    await Promise.all([requireReady(context, needs, warnings), noteRisks(context, warnings)]);
    await settleGates(context, attempt);
    warnings.push(...(spec.trial?.warnings ?? []));
    if (isSpare) await removeWorktree(home, repository, checkout.root);
    else {
      await layConflicts(checkout, spec);
      saveNotes(checkout, { setUp: true });
    }
  });
  const failure = result.failure && { ...result.failure, detail: withWayToReread(result.failure.detail) };
  return { ...result, failure, deferred: deferredOf(spec, context.env) };
}

/** Advice to change a setting would not reach this run, which keeps those that it started with. */
function withWayToReread(detail: string): string {
  const advisesASetting = /improve\.json|"setup"/.test(detail) && !detail.includes('--refresh-env');
  const rereads = 'After changing "allow", "network", "passEnv", "services" or "inputs", continue with --refresh-env.';
  return advisesASetting ? `${detail}\n${rereads}` : detail;
}

/** A person may have edited the worktree while the run waited. That is kept, and no setup or probe is blamed for it. */
async function treeWithEdits(
  { record, repository, spec }: PlanContext,
  worktree: Worktree,
  attempt: number,
  warnings: string[],
): Promise<string> {
  const expected = treeForSetup(spec);
  if (attempt === 1 || spec.existing?.conflictedTree) return expected;
  // On disk, since after a crash setup may be under way.
  const file = record.path(`preflight-${Number(attempt)}-tree`);
  if (!entryAt(file)) writeAtomically(file, (await capture(worktree)).tree);
  const tree = readFileSync(file, 'utf8');
  const edited = await changedPaths(repository, expected, tree);
  if (!edited.length) return expected;
  warnings.push(`The worktree was edited while the run waited: ${listOf(edited)}. That becomes part of the change.`);
  await resetTo(worktree, tree);
  return tree;
}

/** After a first try, a person may have put files there, and a plan's commands or a dependency's may have run. */
function mayHoldWork({ spec }: PlanContext, { notes }: Worktree, attempt: number): boolean {
  return !!spec.existing || notes.setUp || (attempt > 1 && (!!notes.ownSetup || spec.base !== spec.ownCommit));
}

async function noteRisks(context: PlanContext, warnings: string[]): Promise<void> {
  const { repository, spec } = context;
  const { startsAfresh, commits } = traitsOf(spec);
  const [drift, hooks] = await Promise.all([
    startsAfresh ? describeDrift(repository, spec.plan, spec.origin) : [],
    commits ? installedHooks(repository, ['pre-commit', 'prepare-commit-msg', 'commit-msg']) : [],
  ]);
  warnings.push(...drift, ...(startsAfresh ? await chooseExecutor(context) : []));
  for (const hook of hooks) {
    const advice =
      hook === 'pre-commit'
        ? 'To keep its check, add it to "gates".'
        : 'For a sign-off, set "signOff". For another message, use --hold and "approve --message".';
    warnings.push(`Improve runs no git hooks, so your ${hook} hook is skipped. ${advice}`);
  }
}
