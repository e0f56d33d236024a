import { stripVTControlCharacters } from 'node:util';
import { envWords } from '../base/environment.js';
import { readIfPresent } from '../base/files.js';
import { valuesToConceal } from '../base/known-secrets.js';
import { safeData, safeText } from '../base/safe-text.js';
import { excerpt } from '../base/text/excerpt.js';
import type { GateOutput } from '../plan/types.js';
import { CONFINEMENT } from '../system/agents/index.js';
import { runJob } from '../system/process/job.js';
import { type JobExit, type JobSpec, jobFiles } from '../system/process/job-files.js';
import { revealed } from '../system/process/log-writer.js';
import { launchOf } from './checkouts.js';
import type { StepContext } from './context.js';
import { queueFor } from './limits.js';
import { type Blocked, blockedIn, describeBlocked } from './sandbox/blocked.js';
import type { SandboxRequest } from './sandbox/request.js';
import { sandboxFor } from './sandbox/resolve.js';

const KEPT_BYTES = 512 * 1024;
const MAX_DEATHS = 3;
// Printed from inside the sandbox. What comes before it is the launcher's or the sandbox's, and without it nothing ran.
const BEGIN = '[the command begins]';
const ANNOUNCE = ['/bin/sh', '-c', `echo '${BEGIN}'; echo '${BEGIN}' >&2; exec "$@"`, 'sh'];

export interface Command {
  /** Names the job. The same key gives the same result, without running anything again. */
  key: string;
  label: string;
  sandbox: SandboxRequest;
  argv: string[];
  timeoutSeconds?: number;
  /** A regular expression for output that must not be cut. */
  keepMatch?: string;
  /** Whether it counts towards "maxGates". */
  isHeavy?: boolean;
  /** Confine it as a turn of Codex confines its commands. */
  asInATurn?: boolean;
  /** Only for what the owner's settings ask that for. It then gets their whole environment. */
  unsandboxed?: { afterwards?: string[] };
}

/** One of the repository's own commands has failed. */
export class CommandFailure extends Error {}

export interface CommandResult extends GateOutput {
  end: JobExit['end'];
  /** Why there is no exit code, or else "exited with N". */
  ending: string;
  /** What it seems to have missed in the sandbox. */
  blocked: Blocked;
}

/** Runs a command as a sandboxed job. Commands are free, so one that died, as in a reboot, is simply run again. */
export async function runCommand(context: StepContext, command: Command): Promise<CommandResult> {
  context.report?.(safeText(context, command.label, 200));
  for (let deaths = 0; ; deaths++) {
    const key = deaths ? `${command.key}-again-${deaths}` : command.key;
    const result = await runOnce(context, { ...command, key });
    if (result.end !== 'died' || deaths === MAX_DEATHS) return result;
  }
}

export async function runOnce(context: StepContext, command: Command): Promise<CommandResult> {
  const { settings } = context.spec;
  const timeoutSeconds = command.timeoutSeconds ?? settings.gateTimeoutSeconds;
  const [folder, label] = [context.record.job(command.key), safeText(context, command.label, 200)];
  const describe = async (): Promise<JobSpec> => ({
    label,
    ...(await (command.unsandboxed ? unconfined(context, command) : confined(context, command, folder))),
    timeoutSeconds,
    nice: settings.nice,
    conceal: valuesToConceal(context),
    numberMarks: true,
    keepBytes: KEPT_BYTES,
    keepMatch: command.keepMatch,
  });
  const queue = command.isHeavy ? queueFor(context, 'maxGates', label) : undefined;
  const exit = await runJob(folder, describe, { signal: context.signal, queue });
  const result = resultOf(folder, exit, timeoutSeconds);
  return { ...result, blocked: await blockedIn(context, folder, `${result.stdout}\n${result.stderr}`) };
}

type Start = Pick<JobSpec, 'argv' | 'cwd' | 'env' | 'afterwards' | 'gateway'>;

async function confined(context: StepContext, command: Command, job: string): Promise<Start> {
  const launch = await launchOf(context, CONFINEMENT);
  const sandbox = await sandboxFor(context, command.sandbox, launch, job);
  const { argv, gateway } = await CONFINEMENT[command.asInATurn ? 'asInATurn' : 'forCommand'](launch, sandbox, job);
  return {
    argv: [...launch.launcher, ...argv, ...ANNOUNCE, ...command.argv],
    cwd: launch.cwd,
    env: launch.env,
    gateway,
  };
}

function unconfined({ spec, env }: StepContext, { sandbox, argv, unsandboxed }: Command): Start {
  const { checkout, variables = {} } = sandbox;
  // Also behind the launcher, which may set the user's own values again.
  const start = [...spec.launcher, ...envWords(variables)];
  return {
    argv: [...start, ...ANNOUNCE, ...argv],
    cwd: checkout,
    env: { ...env, ...variables },
    afterwards: unsandboxed?.afterwards && [...start, ...unsandboxed.afterwards],
  };
}

export function describeEnd({ end, exitCode }: JobExit, timeoutSeconds: number): string {
  const late = `did not end within ${timeoutSeconds} s`;
  return { exited: `exited with ${exitCode}`, timeout: late, died: 'was killed', stopped: 'was stopped' }[end];
}

function resultOf(folder: string, exit: JobExit, timeoutSeconds: number): Omit<CommandResult, 'blocked'> {
  const files = jobFiles(folder);
  const [stdout, stderr] = [split(files.stdout), split(files.stderr)];
  const ending = describeEnd(exit, timeoutSeconds);
  return {
    end: exit.end,
    exitCode: stdout.began ? exit.exitCode : null,
    ending: stdout.began || exit.end !== 'exited' ? ending : `was never started: its launcher or sandbox ${ending}`,
    stdout: stdout.own,
    stderr: stderr.own,
    stdoutLines: exit.stdoutLines - stdout.linesBefore,
    truncated: exit.truncated,
  };
}

function split(file: string): { began: boolean; own: string; linesBefore: number } {
  const text = readIfPresent(file)?.toString() ?? '';
  const at = text.indexOf(`${BEGIN}\n`);
  const from = at === -1 ? 0 : at + BEGIN.length + 1;
  return { began: at !== -1, own: text.slice(from), linesBefore: text.slice(0, from).split('\n').length - 1 };
}

/** A command's log for a person: without the line that marks its start. */
export function withoutMark(output: string): string {
  return revealed(output.replace(`${BEGIN}\n`, ''));
}

/** What the command really printed, secrets and all. It is for judging, and must not be shown or kept. */
export function unredacted(context: StepContext, result: CommandResult): CommandResult {
  const secrets = valuesToConceal(context);
  return { ...result, stdout: revealed(result.stdout, secrets), stderr: revealed(result.stderr, secrets) };
}

export function shell(line: string): string[] {
  return ['bash', '--norc', '-c', line];
}

/** What a command printed, fit to show. Secrets go first, since half of one would no longer be recognised. */
export function outputOf(
  context: StepContext,
  { stdout, stderr }: CommandResult,
  max: number,
  shown = (text: string): string => text,
): string {
  const streams = [stdout, stderr].filter((text) => text.trim());
  const safe = streams.map((text) => shown(safeData(revealed(stripVTControlCharacters(text)), context)).trim());
  return safe.map((text) => excerpt(text, Math.floor(max / streams.length))).join('\n');
}

/** Such as "The probe `go version` exited with 1.", and below it what the command printed. */
export function describeCommand(context: StepContext, name: string, result: CommandResult): string {
  const parts = [
    `${name} ${result.ending}.`,
    outputOf(context, result, 1500),
    describeBlocked(context, result.blocked),
  ];
  return parts.filter(Boolean).join('\n');
}
