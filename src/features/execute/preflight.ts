import { isDiskFull, messageOf } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import { outputOf, runCommand, shell } from '../../engine/command.js';
import { codexOf } from '../../engine/context.js';
import { writableSandbox } from '../../engine/sandbox.js';
import { checkSandbox } from '../../engine/sandbox-check.js';
import { type PlanContext, setUp, undoSideEffects, worktreeOf } from '../../engine/worktree.js';
import { programsOf } from '../../plan/gates/programs.js';
import type { Sandbox } from '../../system/agents/codex/arguments.js';
import { hasAllowRules, signIn, takeInventory } from '../../system/agents/codex/installation.js';
import { capture } from '../../system/git/candidate.js';
import { changedPaths } from '../../system/git/diff.js';
import { copyIncludedFiles } from '../../system/git/included.js';
import { commitHooks, treeOf } from '../../system/git/repository.js';
import { saveNotes, type Worktree } from '../../system/git/worktree.js';
import { describeDrift } from './drift.js';
import { chooseExecutor } from './symphony-contract.js';

export interface PreflightResult {
  failure: { mutated: boolean; detail: string } | null;
  warnings: string[];
}

interface Site {
  run: PlanContext;
  key: string;
  worktree: Worktree;
  sandbox: Sandbox;
  tree: string;
  warnings: string[];
}

const READ_ONLY_HINT =
  'The sandbox can write only the checkout and its caches. If a tool needs a home folder, start its command with HOME=$XDG_CACHE_HOME.';

class Mutation extends Error {}

/** Creates the worktree and proves, without a token, that the run can work in it. */
export async function preflight(context: PlanContext, attempt: number): Promise<PreflightResult> {
  const { repository, spec } = context;
  const warnings: string[] = [];
  let failure: PreflightResult['failure'] = null;
  try {
    const [worktree, tree] = await Promise.all([worktreeOf(context), treeOf(repository, spec.base)]);
    const site = {
      run: context,
      key: `preflight-${attempt}`,
      worktree,
      tree,
      warnings,
      sandbox: writableSandbox(context, worktree.root, 'executor'),
    };
    // What was missing may have been a file that the user has added since.
    if (attempt > 1)
      saveNotes(worktree, {
        neverCaptured: [
          ...new Set([...worktree.notes.neverCaptured, ...(await copyIncludedFiles(repository, worktree.root))]),
        ],
      });
    const [missing] = await Promise.all([findPrograms(site, 'sandbox'), checkCodex(site), noteRisks(site)]);
    await runSetup(site);
    await runProbes(site);
    await requirePrograms(site, missing);
    await runConfiguredGates(site);
    saveNotes(worktree, { setUp: true });
  } catch (error) {
    context.signal?.throwIfAborted();
    if (isDiskFull(error)) throw error;
    const hint = /EROFS|Read-only file system/.test(messageOf(error)) ? `\n\n${READ_ONLY_HINT}` : '';
    failure = { mutated: error instanceof Mutation, detail: safeText(context, messageOf(error), 2500) + hint };
  }
  return { failure, warnings: warnings.map((warning) => safeText(context, warning)) };
}

async function checkCodex({ run: context, warnings }: Site): Promise<void> {
  const codex = await codexOf(context);
  const inventory = await takeInventory(codex);
  if (!(await signIn(codex, inventory))) throw new Error('Codex is not signed in. To sign in, run: codex login');
  if (!context.spec.settings.execRules && hasAllowRules(inventory)) {
    warnings.push(
      'Your Codex exec rules are ignored, since one lets a command leave the sandbox. "execRules": true keeps them.',
    );
  }
}

async function noteRisks({ run: context, warnings }: Site): Promise<void> {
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

async function findPrograms({ run: context, key, sandbox }: Site, step: string): Promise<string[]> {
  const programs = new Set(['bash', ...context.spec.gates.flatMap(({ command }) => programsOf(command))]);
  const { failure, missing } = await checkSandbox(context, `${key}-${step}`, sandbox, [...programs]);
  if (failure) throw new Error(failure);
  return missing;
}

async function requirePrograms(site: Site, missingBeforeSetup: string[]): Promise<void> {
  const mayHaveCome = missingBeforeSetup.length && site.run.spec.setup.length;
  const missing = mayHaveCome ? await findPrograms(site, 'programs') : missingBeforeSetup;
  if (missing.length) throw new Error(`A gate needs ${listOf(missing)}, which is not on PATH. Install it.`);
}

async function runSetup({ run: context, key, worktree, sandbox, tree, warnings }: Site): Promise<void> {
  const result = await setUp(context, {
    key: `${key}-setup`,
    commands: context.spec.setup,
    checkout: worktree,
    sandbox,
    tree,
  });
  warnings.push(...result.warnings);
  if (result.failure) throw new Error(result.failure);
}

async function runProbes(site: Site): Promise<void> {
  const { run: context, key, sandbox } = site;
  for (const [index, probe] of context.spec.plan.environment.probes.entries()) {
    const name = `The probe \`${probe.argv.join(' ')}\``;
    const result = await runCommand(context, {
      ...probe,
      key: `${key}-probe-${index + 1}`,
      label: `probe: ${probe.argv.join(' ')}`,
      sandbox,
    });
    await requireUntouched(site, name);
    if (result.exitCode !== 0) throw new Error(`${name} ${result.ending}.\n${outputOf(context, result, 1500)}`);
  }
}

/** A check that was red before the executor began would fail every candidate. */
async function runConfiguredGates({ run: context, key, worktree, sandbox, tree, warnings }: Site): Promise<void> {
  for (const [index, command] of context.spec.settings.gates.entries()) {
    const result = await runCommand(context, {
      key: `${key}-gate-${index + 1}`,
      label: `gate on the base: ${command}`,
      sandbox,
      argv: shell(command),
    });
    warnings.push(...(await undoSideEffects(worktree, tree, `The gate \`${command}\``)));
    if (result.exitCode === 0) continue;

    throw new Error(
      `The configured gate \`${command}\` ${result.ending} on the base.\n${outputOf(context, result, 1500)}`,
    );
  }
}

async function requireUntouched({ worktree, tree }: Site, culprit: string): Promise<void> {
  const changed = await changedPaths(worktree, tree, (await capture(worktree)).tree);
  if (changed.length)
    throw new Mutation(`${culprit} changed ${listOf(changed)}. A probe must leave the worktree as it is.`);
}
