import { isDiskFull, messageOf } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { outputOf, runCommand, shell } from '../../engine/command.js';
import { codexOf, sideCheckout } from '../../engine/context.js';
import { writableSandbox } from '../../engine/sandbox.js';
import { checkSandbox } from '../../engine/sandbox-check.js';
import { setUp } from '../../engine/worktree.js';
import { signIn, takeInventory } from '../../system/agents/codex/installation.js';
import { treeOf } from '../../system/git/repository.js';
import { snapshotOf } from './ask.js';
import { scanForSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';

/** Makes the snapshot and proves, without a token, that the work can be done. Returns what is wrong, or null. */
export async function preflight(context: PlanningContext): Promise<string | null> {
  try {
    const sandbox = writableSandbox(context, await snapshotOf(context), 'gates');
    const [signedIn, { failure }] = await Promise.all([
      isSignedIn(context),
      checkSandbox(context, 'preflight-sandbox', sandbox, []),
      scanForSecrets(context),
    ]);
    if (!signedIn) return 'Codex is not signed in. To sign in, run: codex login';
    const fault = failure ?? (await whyNotExecutable(context));
    return fault && safeText(context, fault, 2500);
  } catch (error) {
    context.signal?.throwIfAborted();
    if (isDiskFull(error)) throw error;
    return safeText(context, messageOf(error), 2500);
  }
}

async function isSignedIn(context: PlanningContext): Promise<boolean> {
  const codex = await codexOf(context);
  return (await signIn(codex, await takeInventory(codex))) !== null;
}

/** Setup or a configured gate that fails on the base would stop every plan, after the audit had been paid for. */
async function whyNotExecutable(context: PlanningContext): Promise<string | null> {
  const { execution, settings, base } = context.spec;
  const commands = execution?.setup ?? settings.setup ?? [];
  if (!execution || !(commands.length || settings.gates.length)) return null;

  const [checkout, tree] = await Promise.all([
    sideCheckout(context, 'base', { include: true }),
    treeOf(context.repository, base),
  ]);
  const sandbox = writableSandbox(context, checkout.root, 'gates');
  const { failure } = await setUp(context, { key: 'preflight-setup', commands, checkout, sandbox, tree });
  if (failure) return failure;
  for (const [index, command] of settings.gates.entries()) {
    const label = `gate on the base: ${command}`;
    const result = await runCommand(context, {
      key: `preflight-gate-${index + 1}`,
      label,
      sandbox,
      argv: shell(command),
    });
    if (result.exitCode === 0) continue;
    return `The configured gate \`${command}\` ${result.ending} on the base, so no plan could pass. Fix that first.\n${outputOf(context, result, 1500)}`;
  }
  return null;
}
