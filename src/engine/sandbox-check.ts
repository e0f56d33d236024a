import { sha256 } from '../base/ids.js';
import type { Sandbox } from '../system/agents/codex/arguments.js';
import { outputOf, runCommand } from './command.js';
import type { StepContext } from './context.js';

const SCRIPT = `
touch .improve-canary && rm .improve-canary || exit 3
if touch "$0" 2>/dev/null; then rm "$0"; echo "it let a command write outside its checkout" >&2; exit 4; fi
for program; do command -v "$program" >/dev/null || echo "missing: $program"; done`;

/** The plans of a batch start within seconds of each other under the same conditions, and one proof serves them. */
const PROOF_LIFETIME_MS = 60_000;
const recentProofs = new Set<string>();

/** Proves that the sandbox runs commands and confines them, and looks for programs inside it. */
export async function checkSandbox(
  context: StepContext,
  key: string,
  sandbox: Sandbox,
  programs: string[],
): Promise<{ failure: string | null; missing: string[] }> {
  const { repository, spec, env } = context;
  const conditions = JSON.stringify([
    repository.root,
    spec.base,
    spec.codex,
    spec.launcher,
    sandbox.network,
    programs,
    env,
  ]);
  const proof = sha256(conditions);
  if (recentProofs.has(proof)) return { failure: null, missing: [] };

  const argv = ['/bin/sh', '-c', SCRIPT, context.record.path('canary'), ...programs];
  const result = await runCommand(context, { key, label: 'sandbox check', sandbox, argv });
  const lines = result.stdout.split('\n');
  const fix = process.platform === 'linux' ? ' On Linux it needs unprivileged user namespaces.' : '';
  const holds = result.exitCode === 0;
  const missing = programs.filter((program) => lines.includes(`missing: ${program}`));
  if (holds && !missing.length) {
    recentProofs.add(proof);
    setTimeout(() => recentProofs.delete(proof), PROOF_LIFETIME_MS).unref();
  }
  return {
    failure: holds
      ? null
      : `Codex's sandbox does not work here.${fix} The check ${result.ending}.\n${outputOf(context, result, 800)}`.trim(),
    missing,
  };
}
