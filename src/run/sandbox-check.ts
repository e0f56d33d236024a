import type { Sandbox } from '../codex/arguments.js';
import { outputOf, runCommand } from './command.js';
import type { Run } from './context.js';

const SCRIPT = `
touch .improve-canary && rm .improve-canary || exit 3
if touch "$0" 2>/dev/null; then rm "$0"; echo "it let a command write outside its checkout" >&2; exit 4; fi
for program; do command -v "$program" >/dev/null || echo "missing: $program"; done`;

/** Proves that the sandbox runs commands and confines them, and looks for programs inside it. */
export async function checkSandbox(
  run: Run,
  key: string,
  sandbox: Sandbox,
  programs: string[],
): Promise<{ failure: string | null; missing: string[] }> {
  const argv = ['/bin/sh', '-c', SCRIPT, run.record.path('canary'), ...programs];
  const result = await runCommand(run, { key, label: 'sandbox check', sandbox, argv });
  const lines = result.stdout.split('\n');
  const mend = process.platform === 'linux' ? ' On Linux it needs unprivileged user namespaces.' : '';
  const holds = result.exitCode === 0;
  return {
    failure: holds
      ? null
      : `Codex's sandbox does not work here.${mend} The check ${result.ending}.\n${outputOf(run, result, 800)}`.trim(),
    missing: programs.filter((program) => lines.includes(`missing: ${program}`)),
  };
}
