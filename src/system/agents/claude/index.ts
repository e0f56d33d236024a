import { join } from 'node:path';
import { readSlice, removeIfEmpty } from '../../../base/files.js';
import { GRANTS } from '../../../model/options.js';
import { jobFiles } from '../../process/job-files.js';
import type { AgentCli } from '../agent-cli.js';
import { startTurn } from './arguments.js';
import { classify, describeEvent, EVENT_WORDS, peekTurn, readEvents, readTurn } from './events.js';
import { requireClaude, signIn, TITLE, usableVersion } from './installation.js';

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
  checkWriter: async () => [],

  // Its flags keep it from loading anything.
  disarm: async () => {},
  // The sandbox leaves the folders that it mounted over.
  tidy(checkout) {
    for (const name of GRANTS) removeIfEmpty(join(checkout, name));
  },
  commandLine: startTurn,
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
