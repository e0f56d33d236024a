import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { identify, killGroup } from './identity.js';
import type { Env } from './programs.js';

export interface Output {
  /** Null if it could not start, was killed or ran out of time. `stderr` then says which. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

export interface OutputOptions {
  cwd?: string;
  env: Env;
  input?: string;
  /** After this it is killed, with all that it started. */
  timeoutMs?: number;
}

/** Runs a short command. A run asks git some forty questions, and execa would double the cost of each. */
export async function runForOutput(
  program: string,
  args: string[],
  { cwd, env, input = '', timeoutMs }: OutputOptions,
): Promise<Output> {
  const child = spawn(program, args, { cwd, env, detached: timeoutMs !== undefined });
  let fault = '';
  const group = timeoutMs !== undefined && child.pid ? identify(child.pid) : null;
  const giveUp = (): void => {
    fault = `no answer within ${timeoutMs} ms`;
    killGroup(group);
  };
  const deadline = group && setTimeout(giveUp, timeoutMs);
  const ended = new Promise<number | null>((resolve) => {
    child.once('exit', resolve).once('error', (error) => {
      fault = `${error.message}${cwd ? ` in ${cwd}` : ''}`;
      resolve(null);
    });
  });
  child.stdin.on('error', () => {}).end(input);
  const [exitCode, stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
  if (deadline) clearTimeout(deadline);
  return { exitCode, stdout: stdout.replace(/\n$/, ''), stderr: fault || stderr };
}
