import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Env } from '../../base/programs.js';
import { identify, killGroup } from './identity.js';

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
  /** Of the input and stdout. Latin-1 keeps every byte, as of a file name that is not UTF-8. */
  encoding?: 'utf8' | 'latin1';
  /** After this it is killed, with all that it started. Without it, the command alone is killed after an hour. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

const HOUR_MS = 3_600_000;

/** Runs a short command. A run asks git some forty questions, and execa would double the cost of each. */
export async function runForOutput(program: string, args: string[], options: OutputOptions): Promise<Output> {
  const { cwd, env, input = '', encoding = 'utf8', timeoutMs, signal } = options;
  signal?.throwIfAborted();
  const child = spawn(program, args, { cwd, env, detached: timeoutMs !== undefined });
  const group = timeoutMs !== undefined && child.pid ? identify(child.pid) : null;
  let fault = '';
  const giveUp = (): void => {
    fault = `no answer within ${(timeoutMs ?? HOUR_MS) / 1000} s`;
    killGroup(group);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    child.kill();
  };
  const deadline = setTimeout(giveUp, timeoutMs ?? HOUR_MS);
  signal?.addEventListener('abort', giveUp);
  const ended = new Promise<number | null>((resolve) => {
    child.once('exit', resolve).once('error', (error) => {
      fault = `${error.message}${cwd ? ` in ${cwd}` : ''}`;
      resolve(null);
    });
  });
  child.stdin.on('error', () => {}).end(input, encoding);
  const read = (stream: Readable, as?: BufferEncoding): Promise<string> =>
    buffer(stream).then(
      (bytes) => bytes.toString(as),
      () => '',
    );
  const [exitCode, stdout, stderr] = await Promise.all([ended, read(child.stdout, encoding), read(child.stderr)]);
  clearTimeout(deadline);
  signal?.removeEventListener('abort', giveUp);
  signal?.throwIfAborted();
  return { exitCode: fault ? null : exitCode, stdout: stdout.replace(/\n$/, ''), stderr: fault || stderr };
}
