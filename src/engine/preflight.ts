// What preflight proves, for a plan's run, for planning and for `doctor` alike. It spends no token.

import { isDiskFull, messageOf } from '../base/errors.js';
import { readIfPresent, writeOnce } from '../base/files.js';
import { sha256 } from '../base/ids.js';
import { safeText } from '../base/safe-text.js';
import { listOf } from '../base/text/plain.js';
import type { Model } from '../model/options.js';
import type { Environment } from '../plan/types.js';
import type { AgentCli } from '../system/agents/agent-cli.js';
import { AGENTS, agentFor, CONFINEMENT } from '../system/agents/index.js';
import type { Launch } from '../system/agents/launch.js';
import { capture } from '../system/git/candidate.js';
import { changedPaths } from '../system/git/diff.js';
import type { Worktree } from '../system/git/worktree.js';
import type { CacheOwner } from './caches.js';
import { launchOf } from './checkouts.js';
import { CommandFailure, describeCommand, runCommand } from './command.js';
import type { StepContext } from './context.js';
import { adviceFor } from './sandbox/advice.js';
import { requireSandbox } from './sandbox/check.js';
import type { SandboxRequest } from './sandbox/request.js';
import { hasServices, startServices } from './services.js';
import { setUp } from './setup/set-up.js';
import { undoSideEffects } from './setup/side-effects.js';
import { linkSiblings } from './siblings.js';

export interface PreflightResult {
  /** `mutated` means that a probe changed the checkout. */
  failure: { mutated: boolean; detail: string } | null;
  warnings: string[];
}

/** What the work will need of a checkout of its base. */
export interface Needs {
  /** Begins its jobs' keys. */
  key: string;
  checkout: Worktree;
  owner: CacheOwner;
  setup: string[];
  probes: Environment['probes'];
  programs: string[];
  /** Those that will be asked. */
  models: Model[];
  /** The one of them that will write. */
  executor?: Model;
  /** What the checkout holds, if not the base. */
  tree?: string;
  /** Whether an agent, or a command from a plan, may have written the checkout. */
  holdsWork?: boolean;
  /** Nobody will work in the checkout, so setup is only for the probes and the programs. */
  isSpare?: boolean;
  triesServices?: boolean;
}

class Mutation extends Error {}

/** Turns whatever the checks throw into a result. They add their warnings to the list that they are given. */
export async function runPreflight(
  context: StepContext,
  checks: (warnings: string[]) => Promise<unknown>,
): Promise<PreflightResult> {
  const warnings: string[] = [];
  let failure: PreflightResult['failure'] = null;
  try {
    await checks(warnings);
  } catch (error) {
    context.signal?.throwIfAborted();
    if (isDiskFull(error)) throw error;
    const advice = error instanceof CommandFailure ? adviceFor(context, error.message) : '';
    failure = {
      mutated: error instanceof Mutation,
      detail: `${safeText(context, messageOf(error), 2500)}\n\n${advice}`.trim(),
    };
  }
  return { failure, warnings: warnings.map((warning) => safeText(context, warning)) };
}

/** Throws the first thing that is wrong with the agent, the sandbox or the checkout. */
export async function requireReady(context: StepContext, needs: Needs, warnings: string[]): Promise<void> {
  const { key, checkout, owner, programs, tree = context.spec.base } = needs;
  const sandbox = { checkout: checkout.root, owner };
  const { critic, execRules } = context.spec.settings;
  const agents = [...new Set([critic, ...needs.models].map(agentFor))];
  const launch = (agent: AgentCli): Promise<Launch> => launchOf(context, agent);
  // First, since a version that is too old would make the other checks blame something else.
  await Promise.all(
    [...new Set([AGENTS[CONFINEMENT.name], ...agents])].map(async (agent) => agent.version(await launch(agent))),
  );
  const checkAgent = async (agent: AgentCli): Promise<string | null> => {
    const found = await launch(agent);
    return (await Promise.all([legacyWarning(agent, found, needs.models), requireSignIn(agent, found)]))[0];
  };
  const [missing, outdated] = await Promise.all([
    requireSandbox(context, `${key}-sandbox`, sandbox, programs),
    Promise.all(agents.map(checkAgent)),
    (needs.setup.length > 0 || programs.length > 0) && linkSiblings(context, checkout.root),
  ]);
  warnings.push(...outdated.flatMap((warning) => (warning && isFirstToSay(context, warning) ? warning : [])));
  const writer = needs.executor && agentFor(needs.executor);
  if (writer) warnings.push(...(await writer.checkWriter(await launch(writer), execRules)));

  const triesServices = needs.triesServices && hasServices(context);
  const setup = needs.isSpare && !needs.probes.length && !missing.length && !triesServices ? [] : needs.setup;
  const setUpResult = await setUp(context, {
    key: `${key}-setup`,
    commands: setup,
    checkout,
    owner,
    tree,
    isDisposable: !needs.holdsWork,
  });
  warnings.push(...setUpResult.warnings);
  if (setUpResult.failure) throw new CommandFailure(setUpResult.failure);
  if (triesServices) {
    const { failure, stop } = await startServices(context, key, sandbox);
    await stop();
    if (failure) throw new CommandFailure(failure);
    warnings.push(...(await undoSideEffects(checkout, tree, 'A service')));
  }

  await runProbes(context, needs, sandbox, tree);
  // Setup may have brought what was missing.
  requirePrograms(
    missing.length && setup.length ? await requireSandbox(context, `${key}-programs`, sandbox, programs) : missing,
  );
}

/** A warning that would stand on every run is given by one run of each repository, and by `doctor`. */
function isFirstToSay({ home, record, repository }: StepContext, warning: string): boolean {
  const file = home.path('said', sha256(repository.root + warning).slice(0, 16));
  return writeOnce(file, record.id) || String(readIfPresent(file)) === record.id;
}

/** Returns how the agent reaches a model. */
export async function requireSignIn(agent: AgentCli, launch: Launch): Promise<string> {
  const route = await agent.signIn(launch);
  if (!route) throw new Error(`${agent.title} is not signed in. ${agent.signInAdvice}`);
  return route;
}

/** Names the successor of each model that its maker marks as legacy. */
export async function legacyWarning(agent: AgentCli, launch: Launch, models: Model[]): Promise<string | null> {
  // The catalogue is no contract, and no run depends on it.
  const catalogue = await agent.models(launch).catch(() => []);
  const legacy = catalogue.filter(({ name, successor }) => successor && models.some(({ model }) => model === name));
  if (!legacy.length) return null;
  const pairs = legacy.map(({ name, successor }) => `${name} (its successor is ${successor})`).join(', ');
  return `${agent.title} marks as legacy: ${pairs}. Before that is withdrawn, set "lanes" and "critic" in improve.json.`;
}

export function requirePrograms(missing: string[]): void {
  if (missing.length)
    throw new Error(
      `A gate needs ${listOf(missing)}, which is not on PATH in the sandbox. Install it or, if you have it, name its folder under "allow": {"paths": […]} in improve.json.`,
    );
}

async function runProbes(
  context: StepContext,
  { key, probes, checkout }: Needs,
  sandbox: SandboxRequest,
  tree: string,
): Promise<void> {
  for (const [index, probe] of probes.entries()) {
    const name = `The probe \`${probe.argv.join(' ')}\``;
    const label = `probe: ${probe.argv.join(' ')}`;
    const result = await runCommand(context, { ...probe, key: `${key}-probe-${index + 1}`, label, sandbox });
    const changed = await changedPaths(checkout, tree, (await capture(checkout)).tree);
    if (changed.length)
      throw new Mutation(`${name} changed ${listOf(changed)}. A probe must leave the worktree as it is.`);
    if (result.exitCode !== 0) throw new CommandFailure(describeCommand(context, name, result));
  }
}
