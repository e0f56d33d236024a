// The detached process that owns one job: it claims the key, runs the command, enforces the deadline and records the
// end. It needs neither the worker nor the server, which is why they may die.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { writeAtomically, writeJson, writeOnce } from '../../base/files.js';
import { identify, killTree } from './identity.js';
import { exitWithoutOutput, type JobClaim, type JobExit, type JobSpec, jobFiles } from './job-files.js';
import { LogWriter, whenThereIsRoom } from './log-writer.js';

const spec = JSON.parse(readFileSync(0, 'utf8')) as JobSpec & { folder?: string };
// The first release's worker names the folder as an argument.
const files = jobFiles(String(spec.folder ?? process.argv[2]));
const claim: JobClaim = { runner: identify(process.pid), label: spec.label, startedAt: new Date().toISOString() };

if (await whenThereIsRoom(() => writeOnce(files.claim, JSON.stringify(claim)))) {
  await whenThereIsRoom(() => writeAtomically(files.stdin, spec.stdin ?? ''));
  // Whoever closes a run marks it first and looks for claims second, so one of us sees the other.
  const exit = existsSync(files.closed) ? exitWithoutOutput('stopped') : await run();
  await whenThereIsRoom(() => writeJson(files.exit, exit));
}
process.exit(0);

async function run(): Promise<JobExit> {
  let end: JobExit['end'] = 'exited';
  const stop = (why: JobExit['end']): void => {
    end = why;
    killTree(group);
  };
  process.on('SIGTERM', () => stop(existsSync(files.closed) ? 'stopped' : 'died'));
  setPriority(Math.min(19, getPriority() + spec.nice));

  // The shell waits for a first line, so that the command cannot start before its group is on record.
  const waitForGo = ['-c', 'read -r _ && cd "$0" && exec "$@"', spec.cwd];
  const child = spawn('/bin/sh', [...waitForGo, ...spec.argv], { env: spec.env, detached: true });
  const exited = new Promise<number | null>((resolve) => child.once('exit', resolve));
  const group = identify(Number(child.pid));
  const stdout = new LogWriter(files.stdout, spec);
  const stderr = new LogWriter(files.stderr, spec);
  const logged = Promise.all([stdout.copy(child.stdout), stderr.copy(child.stderr)]);
  await whenThereIsRoom(() => writeJson(files.group, group));
  child.stdin.on('error', () => {}).end(`\n${spec.stdin ?? ''}`);

  const deadline = setTimeout(() => stop('timeout'), spec.timeoutSeconds * 1000);
  const exitCode = await exited;
  clearTimeout(deadline);
  killTree(group);
  // A grandchild that left the group may hold the pipes open for ever.
  setInterval(() => {
    if (stdout.idle && stderr.idle) for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  }, 2000);
  await logged;

  return {
    end: end === 'exited' && exitCode === null ? 'died' : end,
    exitCode: end === 'exited' ? exitCode : null,
    stdoutLines: stdout.lines,
    truncated: stdout.truncated,
    endedAt: new Date().toISOString(),
  };
}
