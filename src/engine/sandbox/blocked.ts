// What a job that failed seems to have missed in its sandbox, and the line that would give it that.

import { join, relative } from 'node:path';
import { isInside, readIfPresent, readJsonIfWhole, realPathIfAllowed } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import { jobFiles } from '../../system/process/job-files.js';
import { canListen } from '../../system/process/ports.js';
import { temporalPorts } from '../../system/server/ports-in-use.js';
import type { StepContext } from '../context.js';
import { hasOwnLoopback } from './network.js';
import { type SandboxNote, sandboxNoteOf } from './resolve.js';
import { userFolders } from './user-folders.js';

const MAX_NAMED = 5;
const MAX_PATHS_TRIED = 200;
const NOT_FOUND = /ENOENT|no such file|not found|cannot (?:find|open)|can't open|does not exist|denied|not permitted/i;
const NO_CONNECTION = /refused|ECONNREFUSED|(?:failed to|not|n't) connect/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)[\])",]*(?::| port )(\d{4,5})\b/g;
/** The sandbox has these, though not the machine's. */
const ITS_OWN = ['/dev', '/proc', '/tmp'];

export interface Blocked {
  hosts: string[];
  paths: string[];
}

export async function blockedIn(context: StepContext, job: string, output: string): Promise<Blocked> {
  const note = readJsonIfWhole<SandboxNote>(sandboxNoteOf(job));
  const ports = note && hasOwnLoopback(context) ? await missedPorts(context, output) : [];
  return {
    hosts: [...new Set([...refusedHosts(job, output), ...ports])].slice(0, MAX_NAMED),
    paths: note ? missedPaths(context, note, output).slice(0, MAX_NAMED) : [],
  };
}

/** Empty if nothing is known. */
export function describeBlocked(context: StepContext, blocked: Blocked): string {
  const lists = Object.entries(blocked).filter(([, names]) => names.length);
  if (!lists.length) return '';
  const line = lists.map(([key, names]) => `"${key}": ${JSON.stringify(names)}`).join(', ');
  const advice = `If the project needs that, and agents may have it, add to improve.json: "allow": {${line}}`;
  return safeText(context, `The sandbox kept it from ${listOf([...blocked.hosts, ...blocked.paths])}. ${advice}`);
}

function refusedHosts(job: string, output: string): string[] {
  const byGateway = readIfPresent(jobFiles(job).refused)?.toString().split('\n') ?? [];
  // Codex's proxy tells only the caller.
  const byCodex = Array.from(output.matchAll(/"status":"blocked","host":"([\w.:-]+)"/g), ([, host = '']) => host);
  return [...new Set([...byGateway, ...byCodex])];
}

/** Those of this machine that a complaint names, and on which something listens outside the sandbox. */
async function missedPorts({ home, env }: StepContext, output: string): Promise<string[]> {
  const complaints = output.split('\n').filter((line) => NO_CONNECTION.test(line));
  const named = complaints.flatMap((line) => Array.from(line.matchAll(LOCAL_PORT), ([, port]) => Number(port)));
  const ports = [...new Set(named)].filter((port) => port >= 1024 && port <= 65_535).slice(0, MAX_NAMED);
  const missed: string[] = [];
  for (const port of ports) {
    if (!temporalPorts(home, env).includes(port) && !(await canListen(port))) missed.push(`localhost:${port}`);
  }
  return missed;
}

/** Those that a complaint names, that the user has, and that the sandbox has not. */
function missedPaths({ env, home }: StepContext, note: SandboxNote, output: string): string[] {
  const user = userFolders(env).home;
  const complaints = output.split('\n').filter((line) => NOT_FOUND.test(line));
  const named = new Set(complaints.flatMap((line) => line.match(/(?<![\w.:/~-])\/[^\s'"`‘’:,;()<>]+/g) ?? []));
  return [...named]
    .slice(0, MAX_PATHS_TRIED)
    .map((path) => (note.home && isInside(note.home, path) ? join(user, relative(note.home, path)) : path))
    .filter((path) => {
      const real = realPathIfAllowed(path);
      const isThere = (open: string): boolean => isInside(open, String(real)) || isInside(String(real), open);
      return real && !isInside(home.root, path) && ![...note.paths, ...ITS_OWN, home.root].some(isThere);
    })
    .map((path) => (isInside(user, path) ? join('~', relative(user, path)) : path));
}
