import * as z from 'zod';
import type { Env } from '../../base/programs.js';
import { nodeProgram } from '../../base/programs.js';
import { remembering } from '../../base/remember.js';
import type { AgentName } from '../../model/options.js';
import { askProgram } from '../process/program.js';

/** How to start an agent CLI, or the program that confines commands. Both run outside any sandbox. */
export interface Launch {
  program: string;
  launcher: string[];
  /** Where the launcher starts: a folder that no agent can write. */
  cwd: string;
  env: Env;
}

/** An installed program that Improve drives. */
export interface Tool {
  name: ToolName;
  /** For messages, such as "Codex". */
  title: string;
  /** Its path, or a refusal that says how to install it. */
  locate(env: Env): string;
}

export type ToolName = AgentName;

/** The path of each tool, as the caller's PATH found it when the run started. */
export type ToolPaths = { codex: string } & Partial<Record<ToolName, string>>;

const environments = remembering<Env>(60_000);

/** Whether a launcher runs nothing of the repository's. */
export function onlySetsVariables([program, ...words]: string[]): boolean {
  return program === 'env' && words.every((word) => /^\w+=/.test(word));
}

/** The variables that a program gets from its launcher, which may bring a PATH or a CODEX_HOME of its own. */
export async function environmentBehind(launch: Launch): Promise<Env> {
  const { launcher, cwd, env } = launch;
  if (onlySetsVariables(launcher)) {
    return { ...env, ...Object.fromEntries(launcher.slice(1).map((word) => word.split(/=(.*)/s))) };
  }
  return environments([launcher, cwd, env], async () => {
    // A launcher may print a greeting first.
    const script = 'console.log("\\n" + JSON.stringify(process.env))';
    const printed = await askProgram('The launcher', { ...launch, program: nodeProgram() }, ['-e', script]);
    const answer = printed.split('\n').findLast((line) => line.startsWith('{"'));
    if (!answer) throw new Error(`The launcher \`${launcher.join(' ')}\` does not run the command that follows it.`);
    return z.record(z.string(), z.string()).parse(JSON.parse(answer));
  });
}
