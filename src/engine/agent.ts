import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { z } from 'zod';
import { secretValues, withheldNames } from '../base/environment.js';
import { readIfPresent, readSlice, writeAtomically, writeOnce } from '../base/files.js';
import { safeText } from '../base/safe-text.js';
import { parseReply, providerSchema } from '../model/replies.js';
import { tokensSpent, type Usage } from '../model/status/common.js';
import { agentArgv, type Sandbox } from '../system/agents/codex/arguments.js';
import { peekTurn, readTurn, type TurnLog } from '../system/agents/codex/events.js';
import { classifyFailure, type FailureKind, resetTime } from '../system/agents/codex/failures.js';
import { hasAllowRules, takeInventory } from '../system/agents/codex/installation.js';
import { usageSoFar } from '../system/agents/codex/rollout.js';
import { runJob } from '../system/process/job.js';
import { type JobExit, type JobSpec, jobFiles } from '../system/process/job-files.js';
import type { Model } from '../system/store/settings.js';
import { codexOf, type StepContext } from './context.js';
import { renderPrompt } from './prompts.js';

/** One try at an agent call, as the workflow orders it. */
export interface Turn {
  /** Names the job. A retried activity has the same key, and so attaches instead of starting again. */
  key: string;
  thread: string | null;
  /** Set if the thread already holds this call's prompt, to what cut it short. */
  interruption: FailureKind | null;
  tokens: number | null;
}

export interface Agent<T> {
  /** Such as "executor" or "critic". */
  role: string;
  model: Model;
  sandbox: Sandbox;
  schema: z.ZodType<T>;
  maxReplyBytes?: number;
  prompt: () => Promise<string> | string;
  /** What a new thread must hear before the prompt, if the prompt continues a thread that was lost. */
  briefing?: () => Promise<string> | string;
}

export interface AgentFailure {
  kind: FailureKind;
  detail: string;
  resetsAt: string | null;
  /** Where another try goes on from. */
  resume: Pick<Turn, 'thread' | 'interruption'>;
}

/** `usage` is that of the whole run so far. */
export type AgentResult<T> = { usage: Usage } & (
  | { reply: T; thread: string | null; job: string }
  | { failure: AgentFailure }
);

/** Runs one turn as a job, or attaches to it. A read-only agent must echo a nonce, so its schema needs that field. */
export async function runAgent<T>(context: StepContext, turn: Turn, agent: Agent<T>): Promise<AgentResult<T>> {
  const folder = context.record.job(turn.key);
  const files = jobFiles(folder);
  const exit = await runJob(folder, () => describeJob(context, turn, agent), {
    signal: context.signal,
    onTick: progressReporter(context, turn, agent.role),
  });
  const log = await readTurn(files.stdout);
  noteUsage(context, folder, log.thread, log.usage);
  const stderr = readSlice(files.stderr, -4096, 4096).toString();

  if (turn.thread && !log.thread && /rollout|thread\/resume/.test(stderr)) {
    return runAgent(context, { ...turn, key: `${turn.key}-new-thread`, thread: null, interruption: null }, agent);
  }
  const usage = context.record.usage();
  const parsed = log.completed
    ? parseReply(log.message, { schema: agent.schema, nonce: nonceOf(folder), maxBytes: agent.maxReplyBytes })
    : null;
  if (parsed && 'reply' in parsed) return { usage, reply: parsed.reply, thread: log.thread, job: turn.key };

  const [kind, what] = parsed ? (['invalid', parsed.fault] as const) : diagnose(context, exit, log, stderr);
  const detail = safeText(context, `The ${agent.role} ${what.replace(/\.?\s*$/, '.')}`);
  const resetsAt = resetTime(log.failure ?? '', new Date(exit.endedAt), context.env.TZ);
  return { usage, failure: { kind, detail, resetsAt, resume: resumePoint(turn, agent, log, kind) } };
}

/** Swaps a reply for the bounded part of it that may enter history. */
export async function digest<T, U>(
  result: AgentResult<T>,
  summary: (reply: T, job: string) => U | Promise<U>,
): Promise<AgentResult<U>> {
  return 'reply' in result ? { ...result, reply: await summary(result.reply, result.job) } : result;
}

export function nonceOf(jobFolder: string): string | null {
  return readIfPresent(join(jobFolder, 'nonce'))?.toString() ?? null;
}

async function describeJob<T>(context: StepContext, turn: Turn, agent: Agent<T>): Promise<JobSpec> {
  const { settings } = context.spec;
  const folder = context.record.job(turn.key);
  const codex = await codexOf(context);
  const [inventory, prompt] = await Promise.all([takeInventory(codex), promptFor(turn, agent)]);
  const writes = agent.sandbox.writes !== null;
  if (!writes) writeOnce(join(folder, 'nonce'), randomBytes(16).toString('hex'));
  const schemaFile = join(folder, 'schema.json');
  writeOnce(schemaFile, providerSchema(agent.schema));
  writeAtomically(join(folder, 'codex-home'), inventory.home);

  return {
    label: agent.role,
    argv: agentArgv(codex, agent.sandbox, {
      ...agent.model,
      inventory,
      schemaFile,
      thread: turn.thread && threadId(turn.thread),
      tokens: turn.tokens,
      keepExecRules: writes && (settings.execRules || !hasAllowRules(inventory)),
      withheld: withheldNames(context.env, settings.passEnv),
    }),
    cwd: codex.cwd,
    env: context.env,
    stdin: writes ? prompt : `${prompt}\n\nReview nonce: ${nonceOf(folder)}\n`,
    timeoutSeconds: settings.agentTimeoutSeconds,
    nice: settings.nice,
    conceal: secretValues(context.env),
  };
}

async function promptFor<T>({ thread, interruption }: Turn, agent: Agent<T>): Promise<string> {
  if (thread && interruption) return renderPrompt(interruption === 'invalid' ? 'report-again' : 'continue', {});
  const briefing = thread ? undefined : await agent.briefing?.();
  return [briefing, await agent.prompt()].filter(Boolean).join('\n\n');
}

/** It comes from Temporal and becomes an argument. */
function threadId(thread: string): string {
  if (!/^[0-9a-f][0-9a-f-]+$/.test(thread)) throw new Error(`${JSON.stringify(thread)} is not a thread id.`);
  return thread;
}

function diagnose(context: StepContext, exit: JobExit, log: TurnLog, stderr: string): [FailureKind, string] {
  if (log.failure) return [classifyFailure(log.failure), `was stopped: ${log.failure}`];
  if (exit.end === 'timeout')
    return ['timeout', `did not finish within ${context.spec.settings.agentTimeoutSeconds} s`];
  if (exit.end !== 'exited') return ['failed', 'was killed, perhaps by a reboot'];
  const cause = stderr.replace(/^warning: Untrusted project.*$|^Stack backtrace:[\s\S]*/gm, '');
  return ['failed', `exited with ${exit.exitCode}: ${safeText(context, cause, 600, 'end')}`];
}

function resumePoint<T>(turn: Turn, agent: Agent<T>, log: TurnLog, kind: FailureKind): AgentFailure['resume'] {
  // A reviewer that gave a bad verdict is not asked to restate it: another starts afresh.
  if (kind === 'invalid' && !agent.sandbox.writes) return { thread: null, interruption: null };
  return log.heard
    ? { thread: log.thread, interruption: kind }
    : { thread: turn.thread ?? log.thread, interruption: turn.interruption };
}

function progressReporter(context: StepContext, turn: Turn, role: string): () => void {
  const folder = context.record.job(turn.key);
  let shown = '';
  return () => {
    const { thread, doing } = peekTurn(jobFiles(folder).stdout);
    noteUsage(context, folder, thread, null);
    const now = doing ? safeText(context, doing, 160) : shown;
    if (now !== shown) context.record.noteDoing(turn.key, now);
    shown = now;
    context.report?.(`${role}: ${shown || 'thinking'} (${tokensSpent(context.record.usage())} tokens)`);
  };
}

function noteUsage(context: StepContext, jobFolder: string, thread: string | null, reported: Usage | null): void {
  const usage = thread && (reported ?? usageSoFar(String(readIfPresent(join(jobFolder, 'codex-home'))), thread));
  if (thread && usage) context.record.noteUsage(thread, usage);
}
