// The detached process that owns one job: it claims the key, runs the command, enforces the deadline and records the
// end. It needs neither the worker nor the server, which is why they may die.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { readSlice, writeAtomically, writeJson, writeOnce } from '../../base/files.js';
import type { Gateway } from '../network/gateway.js';
import { awakeClock } from './awake-clock.js';
import { identify, killTree } from './identity.js';
import { exitWithoutOutput, type JobClaim, type JobExit, type JobSpec, jobFiles } from './job-files.js';
import { LogWriter, whenThereIsRoom } from './log-writer.js';

type Ending = Pick<JobExit, 'end' | 'exitCode' | 'silent'>;

const LOOK_MS = 250;
const LINGER_SECONDS = 3;
const AFTERWARDS_MS = 60_000;
const MAX_REFUSED_HOSTS = 50;

const spec = JSON.parse(readFileSync(0, 'utf8')) as JobSpec & { folder: string };
const files = jobFiles(spec.folder);
const claim: JobClaim = {
  runner: identify(process.pid),
  label: spec.label,
  startedAt: new Date().toISOString(),
  isWatchedForSilence: !!spec.silenceSeconds,
};

if (await whenThereIsRoom(() => writeOnce(files.claim, JSON.stringify(claim)))) {
  await whenThereIsRoom(() => writeAtomically(files.stdin, spec.stdin ?? ''));
  // Whoever closes a run marks it first and looks for claims second, so one of us sees the other.
  const exit = existsSync(files.closed) ? exitWithoutOutput('stopped') : await run();
  await whenThereIsRoom(() => writeJson(files.exit, exit));
}
process.exit(0);

async function run(): Promise<JobExit> {
  let ending: Ending | null = null;
  const stop = (why: Ending): void => {
    ending ??= why;
    killTree(group);
  };
  process.on('SIGTERM', () =>
    stop({ end: [files.closed, files.dismissed].some(existsSync) ? 'stopped' : 'died', exitCode: null }),
  );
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
  if (spec.gateway) await serve(spec.gateway);
  child.stdin.on('error', () => {}).end(`\n${spec.stdin ?? ''}`);

  const watch = watchOver(stdout, stop);
  const exitCode = await exited;
  clearInterval(watch);
  const outcome: Ending = ending ?? { end: exitCode === null ? 'died' : 'exited', exitCode };
  killTree(group);
  // A grandchild that left the group may hold the pipes open for ever.
  setInterval(() => {
    if (stdout.idle && stderr.idle) for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  }, 2000);
  await logged;
  if (spec.afterwards) {
    const options = { cwd: spec.cwd, env: spec.env, stdio: 'ignore', timeout: AFTERWARDS_MS } as const;
    spawnSync('env', spec.afterwards, options);
  }

  return {
    ...outcome,
    stdoutLines: stdout.lines,
    truncated: stdout.truncated,
    endedAt: new Date().toISOString(),
  };
}

async function serve(gateway: Gateway): Promise<void> {
  const { openGateway } = await import('../network/gateway.js');
  const refused = new Set<string>();
  const note = (host: string): void => {
    if (refused.has(host) || refused.size === MAX_REFUSED_HOSTS) return;
    refused.add(host);
    void whenThereIsRoom(() => writeAtomically(files.refused, [...refused].join('\n')));
  };
  await openGateway(gateway, note);
}

/** Ends a command that is past its deadline, has been silent for too long, or lingers after its last line. */
function watchOver(stdout: LogWriter, stop: (why: Ending) => void): NodeJS.Timeout {
  const clock = awakeClock();
  const lastLine = spec.lastLine && new RegExp(spec.lastLine);
  let [lines, spokeAt, isDone] = [0, 0, false];
  return setInterval(() => {
    const now = clock();
    // While the disk is full, the silence is not the command's.
    if (stdout.lines !== lines || !stdout.idle) {
      [lines, spokeAt] = [stdout.lines, now];
      isDone = !!lastLine && lastLine.test(readSlice(files.stdout, -32_768, 32_768).toString());
    }
    if (isDone && now - spokeAt > LINGER_SECONDS) stop({ end: 'exited', exitCode: 0 });
    else if (now > spec.timeoutSeconds) stop({ end: 'timeout', exitCode: null });
    else if (now - spokeAt > (spec.silenceSeconds ?? Infinity)) stop({ end: 'timeout', exitCode: null, silent: true });
  }, LOOK_MS);
}
