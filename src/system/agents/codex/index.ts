import { join } from 'node:path';
import { entryAt, readIfPresent, readSlice, remove, removeIfEmpty, writeAtomically } from '../../../base/files.js';
import type { Usage } from '../../../model/usage.js';
import { jobFiles } from '../../process/job-files.js';
import { codexFolders, findBubblewrap } from '../../sandbox/bubblewrap.js';
import { inNamespaces } from '../../sandbox/namespaces.js';
import type { AgentCli } from '../agent-cli.js';
import type { Confinement } from '../confinement.js';
import type { Tool } from '../launch.js';
import { around, inOwnSandbox, turnArguments } from './arguments.js';
import { describeEvent, EVENT_WORDS, peekTurn, readEvents, readTurn } from './events.js';
import { classifyFailure, inPlainWords, resetTime } from './failures.js';
import { hasAllowRules, modelCatalogue, requireCodex, signIn, takeInventory } from './installation.js';
import { mostOf, usageSoFar } from './rollout.js';
import { sandboxAdvice } from './sandbox-advice.js';
import { usableVersion } from './version.js';

const CODEX: Tool = { name: 'codex', title: 'Codex', locate: requireCodex };

export const codexSandbox: Confinement = {
  ...CODEX,
  async forCommand({ program, env }, sandbox, job) {
    const bubblewrap = await findBubblewrap(env);
    return bubblewrap ? inNamespaces(bubblewrap, sandbox, job) : inOwnSandbox(program, sandbox, job);
  },
  async asInATurn({ program, env }, sandbox, job) {
    const { argv, inner, gateway } = around(await findBubblewrap(env), program, sandbox, job);
    const own = inOwnSandbox(program, inner, job);
    return { argv: [...argv, ...own.argv], gateway: gateway ?? own.gateway };
  },
  folders: ({ env }) => codexFolders(env),
  advice: sandboxAdvice,
  guardedFolders: process.platform === 'linux' ? ['.agents', '.codex', '.aws'] : [],
};

export const codexCli: AgentCli = {
  ...CODEX,
  guidanceFile: 'AGENTS.md',
  signInAdvice: 'To sign in, run: codex login',
  eventWords: EVENT_WORDS,
  lastEvent: String.raw`(?<![^\n])\{"type":"turn\.(completed|failed)"`,

  version: usableVersion,
  models: modelCatalogue,
  signIn: async (launch) => signIn(launch, await takeInventory(launch)),
  async checkWriter(launch, keepExecRules) {
    if (keepExecRules || !hasAllowRules(await takeInventory(launch))) return [];
    return [
      'Your Codex exec rules are ignored, since one lets a command leave the sandbox. "execRules": true keeps them.',
    ];
  },

  disarm: removeSkills,
  // A killed sandbox leaves the folders that it mounted over.
  tidy(checkout) {
    for (const name of codexSandbox.guardedFolders) removeIfEmpty(join(checkout, name));
  },
  async commandLine(launch, request, job) {
    const inventory = await takeInventory(launch);
    writeAtomically(homeNote(job), inventory.home);
    const { argv, inner, gateway } = around(await findBubblewrap(launch.env), launch.program, request.sandbox, job);
    const turn = turnArguments(inventory, { ...request, sandbox: inner });
    return { argv: [...launch.launcher, ...argv, launch.program, ...turn], gateway };
  },
  peek(job) {
    const { thread, doing } = peekTurn(jobFiles(job).stdout);
    return { thread, doing, usage: usageOf(job, thread) };
  },
  async read(job) {
    const files = jobFiles(job);
    const log = await readTurn(files.stdout);
    const stderr = readSlice(files.stderr, -4096, 4096).toString();
    return {
      ...log,
      usage: mostOf(log.usage, usageOf(job, log.thread)),
      threadLost: !log.thread && /rollout|thread\/resume/.test(stderr),
      complaint: stderr.replace(/^warning: Untrusted project.*$|^Stack backtrace:[\s\S]*/gm, ''),
    };
  },
  async *transcript(job) {
    for await (const event of readEvents(jobFiles(job).stdout)) {
      const said = describeEvent(event) ?? event.item?.aggregated_output?.trimEnd();
      if (said) yield said;
    }
  },
  classify: (failure, failedAt, env) => ({
    kind: classifyFailure(failure),
    message: inPlainWords(failure),
    resetsAt: resetTime(failure, failedAt, env.TZ),
  }),
};

/**
 * Takes a checkout's own skills out of it before read-only agents start there. Codex loads a skill whose `$name`
 * appears in the prompt, even in an untrusted project, and a prompt quotes the diff.
 */
async function removeSkills(checkout: string): Promise<void> {
  for (const folder of ['.agents', '.codex'].map((name) => join(checkout, name))) {
    await remove(entryAt(folder)?.isSymbolicLink() ? folder : join(folder, 'skills'));
  }
}

function usageOf(job: string, thread: string | null): Usage | null {
  return thread ? usageSoFar(String(readIfPresent(homeNote(job))), thread) : null;
}

/** A launcher may choose CODEX_HOME, so each job notes the one that it ran with. */
function homeNote(job: string): string {
  return join(job, 'codex-home');
}
