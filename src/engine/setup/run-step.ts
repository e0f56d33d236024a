import { join } from 'node:path';
import { entryAt, writeAtomically } from '../../base/files.js';
import { type CommandResult, describeCommand, runCommand, shell } from '../command.js';
import type { StepContext } from '../context.js';
import { AS_THE_USER } from '../sandbox/advice.js';
import type { SandboxRequest } from '../sandbox/request.js';
import type { Step } from './steps.js';

/** Returns why it failed, with its output and what may help, or null. */
export async function runStep(
  context: StepContext,
  key: string,
  step: Step,
  sandbox: SandboxRequest,
): Promise<string | null> {
  const result = await withGitConfigToWrite(context, `${key}-${step.number}`, step.run, sandbox);
  if (result.exitCode === 0) return null;
  // A file that the user's own setup misses is likely a credential, which `inputs` keep from agents and `allow` does not.
  const blocked = step.isUsers ? { ...result.blocked, paths: [] } : result.blocked;
  const failure = describeCommand(context, `The setup command \`${step.run}\``, { ...result, blocked });
  return `${failure}\n${whatItHad(step, sandbox)}`.trim();
}

function whatItHad({ run, isUsers, inputs }: Step, { asUser }: SandboxRequest): string {
  if (asUser) return AS_THE_USER;
  if (!isUsers) return 'A command from a plan gets none of your credentials. If it needs them, put it in "setup".';
  if (inputs) {
    return "It ran on an agent's work, without your credentials. If it needs them, read the edits to its inputs, and recheck the run with --trust-setup.";
  }
  const entry = `{"run": ${JSON.stringify(run)}, "inputs": ["THE FILES THAT IT READS"]}`;
  return `It ran as it does on an agent's work, without your files and credentials. If it needs them, make its entry in "setup": ${entry}`;
}

/** A `prepare` script may run `git config`, and git's folder is read-only. It is then run again, with a copy to write. */
async function withGitConfigToWrite(
  context: StepContext,
  key: string,
  line: string,
  sandbox: SandboxRequest,
): Promise<CommandResult> {
  const command = { key, label: `setup: ${line}`, sandbox, argv: shell(line), isHeavy: true };
  const note = context.record.path('setup-writes-git-config');
  if (!entryAt(note)) {
    const result = await runCommand(context, command);
    if (result.exitCode === 0 || !/could not lock config file/.test(result.stdout + result.stderr)) return result;
    writeAtomically(note, '');
  }
  const withCopy = 'copy=$(mktemp) && { cat "$0" > "$copy" 2>/dev/null; GIT_CONFIG=$copy "$@"; }';
  const argv = ['/bin/sh', '-c', withCopy, join(context.repository.commonDir, 'config'), ...command.argv];
  return runCommand(context, { ...command, key: `${key}-own-config`, argv });
}
