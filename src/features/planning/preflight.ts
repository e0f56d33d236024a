import { isDiskFull, messageOf } from '../../base/errors.js';
import { outputOf, runCommand, shell } from '../../engine/command.js';
import { codexOf, sideCheckout, summarise } from '../../engine/context.js';
import { writableSandbox } from '../../engine/sandbox.js';
import { checkSandbox } from '../../engine/sandbox-check.js';
import { setUp } from '../../engine/worktree.js';
import { signIn, takeInventory } from '../../system/agents/codex/installation.js';
import { treeOf } from '../../system/git/repository.js';
import { snapshotOf } from './ask.js';
import { scanForSecrets } from './secrets.js';
import type { AdvisorRun } from './spec.js';

/** Makes the snapshot and proves, without a token, that the work can be done. Returns what is wrong, or null. */
export async function preflight(run: AdvisorRun): Promise<string | null> {
  try {
    const sandbox = writableSandbox(run, await snapshotOf(run), 'gates');
    const [signedIn, { failure }] = await Promise.all([
      isSignedIn(run),
      checkSandbox(run, 'preflight-sandbox', sandbox, []),
      scanForSecrets(run),
    ]);
    if (!signedIn) return 'Codex is not signed in. To sign in, run: codex login';
    const fault = failure ?? (await whyNotExecutable(run));
    return fault && summarise(run, fault, 2500);
  } catch (error) {
    run.signal?.throwIfAborted();
    if (isDiskFull(error)) throw error;
    return summarise(run, messageOf(error), 2500);
  }
}

async function isSignedIn(run: AdvisorRun): Promise<boolean> {
  const codex = await codexOf(run);
  return (await signIn(codex, await takeInventory(codex))) !== null;
}

/** Setup or a configured gate that fails on the base would stop every plan, after the audit had been paid for. */
async function whyNotExecutable(run: AdvisorRun): Promise<string | null> {
  const { execution, settings, base } = run.spec;
  const commands = execution?.setup ?? settings.setup ?? [];
  if (!execution || !(commands.length || settings.gates.length)) return null;

  const [checkout, tree] = await Promise.all([
    sideCheckout(run, 'base', { include: true }),
    treeOf(run.repository, base),
  ]);
  const sandbox = writableSandbox(run, checkout.root, 'gates');
  const { failure } = await setUp(run, { key: 'preflight-setup', commands, checkout, sandbox, tree });
  if (failure) return failure;
  for (const [index, command] of settings.gates.entries()) {
    const label = `gate on the base: ${command}`;
    const result = await runCommand(run, { key: `preflight-gate-${index + 1}`, label, sandbox, argv: shell(command) });
    if (result.exitCode === 0) continue;
    return `The configured gate \`${command}\` ${result.ending} on the base, so no plan could pass. Mend that first.\n${outputOf(run, result, 1500)}`;
  }
  return null;
}
