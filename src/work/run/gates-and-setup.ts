import type { Env } from '../../base/programs.js';
import { findProgram } from '../../base/programs.js';
import { isLook } from '../../plan/gates/commands.js';
import { gateFrom } from '../../plan/gates/declared.js';
import { callsByFolder, gateKey, onlyLooks } from '../../plan/gates/gate.js';
import { placeAtManifests } from '../../plan/gates/manifests.js';
import type { Gate, Plan } from '../../plan/types.js';
import { type Toolchain, uninstalledFor } from '../../system/backlog/lockfiles.js';
import type { CommitFiles } from '../../system/git/commit-files.js';
import type { Settings } from '../../system/store/settings.js';

/** What a run of a plan will run. */
export interface Commands {
  /** The plan's gates, then the configured ones that it does not have. */
  gates: Gate[];
  setup: string[];
  /** Why the gates cannot work, if nobody has declared the setup that they need. A toolchain is never inferred. */
  noSetup: string | null;
}

/** `files` are the base's, or null outside a repository. `setupFlag` replaces what the files say. */
export async function commandsOf(
  written: Plan,
  settings: Settings,
  files: CommitFiles | null,
  setupFlag?: string[],
): Promise<Commands> {
  const runsAProgram = written.setup.length > 0 || written.gates.some(({ command }) => !onlyLooks(command));
  const plan = files && runsAProgram ? placeAtManifests(written, await files.paths()) : written;
  const { gates, setup } = withConfigured(plan, settings, setupFlag);
  const isDeclared = !!(setupFlag ?? settings.setup) || setup.length > 0;
  return { gates, setup, noSetup: isDeclared || !files ? null : await setupNeededBy(gates, files) };
}

export function withConfigured(
  plan: Pick<Plan, 'gates' | 'setup'>,
  settings: Settings,
  setupFlag?: string[],
): Pick<Commands, 'gates' | 'setup'> {
  const own = new Set(plan.gates.map(gateKey));
  const configured = settings.gates.map((gate) => gateFrom(gate)).filter((gate) => !own.has(gateKey(gate)));
  return {
    gates: [...plan.gates, ...configured],
    setup: setupFlag ?? [...new Set([...(settings.setup ?? []), ...plan.setup])],
  };
}

export function missingSetup(toolchain: Toolchain | null): string | null {
  if (!toolchain) return null;
  const { lockfile, install } = toolchain;
  return (
    `The gates run in a fresh checkout, where the packages of ${lockfile} are not installed, and no setup is declared. ` +
    `Pass --setup "${install}", or add "setup": ["${install}"] to improve.json ("setup": [] says that none is needed).`
  );
}

async function setupNeededBy(gates: Gate[], files: CommitFiles): Promise<string | null> {
  const folders = new Set(gates.flatMap(callsByFolder).flatMap((call) => (isLook(call) ? [] : call.folder)));
  for (const folder of folders) {
    const missing = missingSetup(await uninstalledFor(files, folder));
    if (missing) return missing;
  }
  return null;
}

/** OpenSpec's plans end by validating themselves, also for a user who has never installed its program. */
export function withInstalledTools<P extends Pick<Plan, 'gates' | 'deferred'>>(plan: P, env: Env): P {
  const missing = plan.gates.filter(({ command, declared }) => !declared && /^(?:npx )?openspec /.test(command));
  if (!missing.length || findProgram('openspec', env)) return plan;
  const why = 'The program openspec is not installed.';
  return {
    ...plan,
    gates: plan.gates.filter((gate) => !missing.includes(gate)),
    deferred: [
      ...plan.deferred,
      ...missing.map(({ command, line }) => ({ text: `\`${command}\` passes`, why, line: line ?? 0 })),
    ],
  };
}
