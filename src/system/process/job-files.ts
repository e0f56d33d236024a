import { join } from 'node:path';
import type { Env } from '../../base/programs.js';
import type { Gateway } from '../network/gateway.js';
import type { ProcessIdentity } from './identity.js';

/** What the runner is told, through a pipe: the environment is never written beside the logs. */
export interface JobSpec {
  /** What a person would call it. */
  label: string;
  argv: string[];
  cwd: string;
  env: Env;
  stdin?: string;
  timeoutSeconds: number;
  nice: number;
  /** Values that must not reach the job's logs. */
  conceal: string[];
  /** Number the marks that take their place, so that whoever has the values can read what was really printed. */
  numberMarks?: boolean;
  /** Keep only this many bytes from the start, and from the end, of each stream. */
  keepBytes?: number;
  /** A regular expression whose first match is kept, also if it lies in the middle. */
  keepMatch?: string;
  /** It is ended after this long without output on stdout. */
  silenceSeconds?: number;
  /** A regular expression for the line of stdout that says its work is done. If it then lingers, it is ended. */
  lastLine?: string;
  /** A command to run once it has ended, however that came about. */
  afterwards?: string[];
  /** For a command with a network of its own. */
  gateway?: Gateway;
}

export interface JobClaim {
  runner: ProcessIdentity;
  label: string;
  startedAt: string;
  isWatchedForSilence?: boolean;
}

export interface JobExit {
  /** "died" means that the job was killed from outside, as by a reboot. */
  end: 'exited' | 'timeout' | 'stopped' | 'died';
  /** Whether the timeout was that for silence. */
  silent?: boolean;
  exitCode: number | null;
  stdoutLines: number;
  truncated: boolean;
  endedAt: string;
}

export function jobFiles(folder: string) {
  return {
    claim: join(folder, 'claim.json'),
    group: join(folder, 'group.json'),
    stdin: join(folder, 'stdin'),
    stdout: join(folder, 'stdout'),
    stderr: join(folder, 'stderr'),
    exit: join(folder, 'exit.json'),
    waiting: join(folder, 'waiting.json'),
    /** The hosts that its gateway refused, one a line. */
    refused: join(folder, 'refused'),
    /** Says that its end was asked for. */
    dismissed: join(folder, 'dismissed'),
    /** While this exists, none of the run's jobs may start. */
    closed: closedMarker(join(folder, '..')),
  };
}

export function closedMarker(jobsFolder: string): string {
  return join(jobsFolder, '.closed');
}

export function exitWithoutOutput(end: JobExit['end']): JobExit {
  return { end, exitCode: null, stdoutLines: 0, truncated: false, endedAt: new Date().toISOString() };
}
