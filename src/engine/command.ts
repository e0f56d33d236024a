import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { secretValues, withheldNames, without } from '../base/environment.js';
import { makeFolder, readIfPresent } from '../base/files.js';
import { safeText, withoutSecrets } from '../base/safe-text.js';
import { excerpt } from '../base/text/excerpt.js';
import type { GateOutput } from '../plan/types.js';
import type { Sandbox } from '../system/agents/confinement.js';
import { CONFINEMENT } from '../system/agents/index.js';
import { runJob } from '../system/process/job.js';
import { type JobExit, type JobSpec, jobFiles } from '../system/process/job-files.js';
import { revealed } from '../system/process/log-writer.js';
import { launchOf } from './checkouts.js';
import type { StepContext } from './context.js';
import { pointedAt } from './own-checkout.js';

const KEPT_BYTES = 512 * 1024;
const MAX_DEATHS = 3;
// Printed from inside the sandbox. What comes before it is the launcher's or the sandbox's, and without it nothing ran.
const BEGIN = '[the command begins]';
const ANNOUNCE = ['/bin/sh', '-c', `echo '${BEGIN}'; echo '${BEGIN}' >&2; exec "$@"`, 'sh'];

export interface Command {
  /** Names the job. The same key gives the same result, without running anything again. */
  key: string;
  label: string;
  sandbox: Sandbox;
  argv: string[];
  timeoutSeconds?: number;
}

export interface CommandResult extends GateOutput {
  /** Why there is no exit code, or else "exited with N". */
  ending: string;
}

/** Runs a command as a sandboxed job. Commands are free, so one that died, as in a reboot, is simply run again. */
export async function runCommand(context: StepContext, command: Command): Promise<CommandResult> {
  const { settings } = context.spec;
  const timeoutSeconds = command.timeoutSeconds ?? settings.gateTimeoutSeconds;
  const describe = async (folder: string): Promise<JobSpec> => {
    const launch = await launchOf(context, CONFINEMENT);
    const { env, wrapper } = pointedAt(command.sandbox.checkout, context);
    return {
      label: safeText(context, command.label, 200),
      argv: CONFINEMENT.commandLine(
        launch,
        command.sandbox,
        [...ANNOUNCE, ...wrapper, ...command.argv],
        makeFolder(join(folder, 'start')),
      ),
      cwd: launch.cwd,
      env: without(env, withheldNames(context.env, settings.passEnv)),
      timeoutSeconds,
      nice: settings.nice,
      conceal: secretValues(context.env),
      numberMarks: true,
      keepBytes: KEPT_BYTES,
    };
  };

  context.report?.(safeText(context, command.label, 200));
  for (let deaths = 0; ; deaths++) {
    const folder = context.record.job(deaths ? `${command.key}-again-${deaths}` : command.key);
    const exit = await runJob(folder, () => describe(folder), { signal: context.signal });
    if (exit.end === 'died' && deaths < MAX_DEATHS) continue;
    return resultOf(folder, exit, timeoutSeconds);
  }
}

export function describeEnd({ end, exitCode }: JobExit, timeoutSeconds: number): string {
  const late = `did not end within ${timeoutSeconds} s`;
  return { exited: `exited with ${exitCode}`, timeout: late, died: 'was killed', stopped: 'was stopped' }[end];
}

function resultOf(folder: string, exit: JobExit, timeoutSeconds: number): CommandResult {
  const files = jobFiles(folder);
  const [stdout, stderr] = [split(files.stdout), split(files.stderr)];
  const ending = describeEnd(exit, timeoutSeconds);
  return {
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
export function unredacted({ env }: StepContext, result: CommandResult): CommandResult {
  const secrets = secretValues(env);
  return { ...result, stdout: revealed(result.stdout, secrets), stderr: revealed(result.stderr, secrets) };
}

export function shell(line: string): string[] {
  return ['bash', '-c', line];
}

/** What a command printed, fit to show. Secrets go first, since half of one would no longer be recognised. */
export function outputOf({ env }: StepContext, { stdout, stderr }: CommandResult, max: number): string {
  const streams = [stdout, stderr].filter((text) => text.trim());
  const safe = streams.map((text) =>
    withoutSecrets(revealed(stripVTControlCharacters(text)), secretValues(env)).trim(),
  );
  return safe.map((text) => excerpt(text, Math.floor(max / streams.length))).join('\n');
}

/** Such as "The probe `go version` exited with 1.", and below it what the command printed. */
export function describeCommand(context: StepContext, name: string, result: CommandResult): string {
  return `${name} ${result.ending}.\n${outputOf(context, result, 1500)}`.trim();
}
