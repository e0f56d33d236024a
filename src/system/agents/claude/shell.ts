// Claude Code's shell is a script of Improve's, which starts each command in the job's sandbox.

import { join } from 'node:path';
import { writeAtomically } from '../../../base/files.js';
import type { Env } from '../../../base/programs.js';
import { singleQuoted } from '../../../base/text/plain.js';

const EXECUTABLE = 0o700;
const MARK = 'IMPROVE_SANDBOXED';

/** Writes that script, and returns the variables that make Claude Code use it. `env` is all that a command may see. */
export function writeShell(job: string, confine: string[], env: Env): Record<string, string> {
  // By name, so that no value is on disk, and nothing that Claude Code adds gets through.
  const passed = Object.keys(env)
    .filter((name) => /^[A-Za-z_]\w*$/.test(name))
    .map((name) => `\${${name}+"${name}=$${name}"}`);
  // It takes a shell only by one of the names that it knows.
  const shell = join(job, 'shell', 'bash');
  const script = [
    '#!/bin/sh',
    // The last argument is the command. Those before it ask for the user's start-up files.
    'for command; do :; done',
    `exec env -i ${passed.join(' ')} ${confine.map(singleQuoted).join(' ')} env ${MARK}=1 bash --norc -c "$command"`,
  ];
  writeAtomically(shell, `${script.join('\n')}\n`, EXECUTABLE);

  // It passes over a shell that it cannot start. Every command also goes through this, which then runs nothing.
  const guard = guardOf(job);
  const checks = [
    '#!/bin/sh',
    `[ -n "$${MARK}" ] || { echo 'This command is not in the sandbox, so it was not run.' >&2; exit 126; }`,
    // Its last step would write the current folder to a file outside the sandbox.
    `exec bash --norc -c "\${1% && pwd -P >| *}"`,
  ];
  writeAtomically(guard, `${checks.join('\n')}\n`, EXECUTABLE);
  return { SHELL: shell, CLAUDE_CODE_SHELL: shell, CLAUDE_CODE_SHELL_PREFIX: guard };
}

/** The sandbox has to read this file. */
export function guardOf(job: string): string {
  return join(job, 'shell', 'guard');
}
