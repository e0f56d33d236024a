import { entryAt, realPathOrNull } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { oneLine } from '../../base/text/plain.js';
import { runForOutput } from './output.js';

interface Start {
  program: string;
  launcher: string[];
  cwd: string;
  env: Env;
}

/** Returns what it prints. `title` names it if it fails. */
export async function askProgram(
  title: string,
  { program, launcher, cwd, env }: Start,
  args: string[],
): Promise<string> {
  const [first = program, ...rest] = [...launcher, program, ...args];
  const { exitCode, stdout, stderr } = await runForOutput(first, rest, { cwd, env, timeoutMs: 600_000 });
  if (exitCode === 0) return stdout;
  const cause = oneLine(stderr || `exit ${exitCode}`, 600);
  throw new Error(`${title} did not start (${oneLine([first, ...rest].join(' '))}): ${cause}`);
}

/** What changes when the program is upgraded. */
export function identityOf({ program, launcher }: Start): unknown[] {
  return [program, launcher, entryAt(realPathOrNull(program) ?? program)?.ctimeMs];
}
