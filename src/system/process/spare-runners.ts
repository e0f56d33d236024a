// Starting Node costs a short job as much as its command. So a worker that is busy starts the next runners ahead.

import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { packagePath } from '../../base/package.js';
import { nodeProgram } from '../../base/programs.js';

const PROGRAM = packagePath('dist/src/system/process/runner.js');
const KEPT_MS = 30_000;

type Runner = ChildProcessByStdio<Writable, null, null>;

const spares: Runner[] = [];
let wanted = 0;
let expiry: NodeJS.Timeout | undefined;

export function keepSpareRunners(count: number): void {
  wanted = count;
}

/** A runner that waits for its job on stdin. Without one it ends when that closes, as it does if this process dies. */
export function takeRunner(): Runner {
  let runner = spares.shift();
  while (runner && (runner.exitCode !== null || runner.signalCode || !runner.pid)) runner = spares.shift();
  // Not sooner, which would take a core from the job.
  return (runner ?? startRunner()).once('exit', refill);
}

function refill(): void {
  if (!wanted) return;
  while (spares.length < wanted) spares.push(startRunner());
  clearTimeout(expiry);
  expiry = setTimeout(() => {
    for (const runner of spares.splice(0)) runner.stdin.end();
  }, KEPT_MS);
}

function startRunner(): Runner {
  const runner = spawn(nodeProgram(), [PROGRAM], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  runner.on('error', () => {}).unref();
  runner.stdin.on('error', () => {});
  return runner;
}
