import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt, listFolder, readSlice, removeIfEmpty } from '../../../base/files.js';
import { jobFiles } from '../../process/job-files.js';
import type { AgentCli } from '../agent-cli.js';
import { agentArgv } from './arguments.js';
import { classify, describeEvent, EVENT_WORDS, peekTurn, readEvents, readTurn } from './events.js';
import { requireClaude, requireSandbox, signIn, TITLE, usableVersion, whyUnfit } from './installation.js';

export const claudeCli: AgentCli = {
  name: 'claude',
  title: TITLE,
  locate: requireClaude,
  guidanceFile: 'CLAUDE.md',
  signInAdvice: 'To sign in, run: claude auth login',
  eventWords: EVENT_WORDS,
  lastEvent: String.raw`(?<![^\n])\{"type":"improve_end"`,

  version: usableVersion,
  // It has no list to ask for.
  models: async () => [],
  signIn,
  whyUnfit,
  checkWriter: (launch) => requireSandbox(launch).then(() => []),

  // Its flags keep it from loading anything.
  disarm: async () => {},
  tidy: removePlaceholders,
  commandLine: async (launch, request, job) => agentArgv(launch, request, job),
  peek: (job) => peekTurn(jobFiles(job).stdout),
  async read(job) {
    const files = jobFiles(job);
    const log = await readTurn(files.stdout);
    const complaint = readSlice(files.stderr, -4096, 4096).toString();
    return { ...log, complaint, threadLost: !log.thread && /No conversation found/.test(complaint) };
  },
  async *transcript(job) {
    for await (const event of readEvents(jobFiles(job).stdout)) yield* describeEvent(event);
  },
  classify,
};

/** To close a name that is not there, its sandbox puts an empty read-only file in its place. Git makes none such. */
function removePlaceholders(checkout: string): void {
  const own = join(checkout, '.claude');
  const isFolder = (path: string): boolean => !!entryAt(path)?.isDirectory();
  for (const folder of [checkout, own].filter(isFolder)) {
    for (const path of listFolder(folder).map((name) => join(folder, name))) {
      const entry = entryAt(path);
      if (entry?.isFile() && entry.size === 0 && (entry.mode & 0o222) === 0) rmSync(path);
    }
  }
  if (isFolder(own)) [join(own, '.cc-writes'), own].forEach(removeIfEmpty);
}
