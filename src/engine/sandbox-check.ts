import { sha256 } from '../base/ids.js';
import type { Sandbox } from '../system/agents/confinement.js';
import { CONFINEMENT } from '../system/agents/index.js';
import { describeCommand, runCommand } from './command.js';
import type { StepContext } from './context.js';

const SCRIPT = `
touch .improve-canary && rm .improve-canary || exit 3
if touch "$0" 2>/dev/null; then rm "$0"; echo "it let a command write outside its checkout" >&2; exit 4; fi
for program; do command -v "$program" >/dev/null || echo "missing: $program"; done`;

/** The plans of a batch start within seconds of each other under the same conditions, and one proof serves them. */
const PROOF_LIFETIME_MS = 60_000;
const recentProofs = new Set<string>();

/** Proves that the sandbox runs commands and confines them, and returns the programs that it lacks. */
export async function requireSandbox(
  context: StepContext,
  key: string,
  sandbox: Sandbox,
  programs: string[],
): Promise<string[]> {
  const { repository, spec, env } = context;
  const conditions = JSON.stringify([
    repository.root,
    spec.base,
    spec[CONFINEMENT.name],
    spec.launcher,
    sandbox.network,
    programs,
    env,
  ]);
  const proof = sha256(conditions);
  if (recentProofs.has(proof)) return [];

  const argv = ['/bin/sh', '-c', SCRIPT, context.record.path('canary'), ...programs];
  const result = await runCommand(context, { key, label: 'sandbox check', sandbox, argv });
  if (result.exitCode !== 0) {
    const cause = describeCommand(context, 'The check', result);
    throw new Error(
      [`${CONFINEMENT.title}'s sandbox does not work here.`, CONFINEMENT.advice(), cause].filter(Boolean).join(' '),
    );
  }
  const lines = result.stdout.split('\n');
  const missing = programs.filter((program) => lines.includes(`missing: ${program}`));
  if (!missing.length) {
    recentProofs.add(proof);
    setTimeout(() => recentProofs.delete(proof), PROOF_LIFETIME_MS).unref();
  }
  return missing;
}
