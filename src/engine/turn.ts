// One agent turn as a job. Features do not call this: `agent.ts` adds the defences that each kind of agent needs.

import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { readIfPresent, writeOnce } from '../base/files.js';
import { valuesToConceal } from '../base/known-secrets.js';
import { safeText } from '../base/safe-text.js';
import type { Model } from '../model/options.js';
import { parseReply, providerSchema } from '../model/replies.js';
import type { AgentFailure, AgentResult, FailureKind, Turn } from '../model/turn.js';
import { tokensSpent } from '../model/usage.js';
import type { TurnLog, TurnProgress, TurnRequest } from '../system/agents/agent-cli.js';
import { agentFor, agentOf, CONFINEMENT, noteAgent } from '../system/agents/index.js';
import { withFiltersOff } from '../system/git/filters.js';
import { listJobs, runJob } from '../system/process/job.js';
import type { JobExit, JobSpec } from '../system/process/job-files.js';
import type { RunRecord } from '../system/store/records.js';
import { launchOf } from './checkouts.js';
import type { StepContext } from './context.js';
import { queueFor } from './limits.js';
import { renderPrompt } from './prompts.js';
import type { SandboxRequest } from './sandbox/request.js';
import { sandboxFor } from './sandbox/resolve.js';

export interface TurnOrder<T> extends AgentQuestion<T> {
  model: Model;
  sandbox: SandboxRequest;
}

/** What an agent is asked. */
export interface AgentQuestion<T> {
  /** Such as "executor" or "critic". */
  role: string;
  schema: z.ZodType<T>;
  maxReplyBytes?: number;
  prompt: () => Promise<string> | string;
  /** What a new thread must hear before the prompt, if the prompt continues a thread that was lost. */
  briefing?: () => Promise<string> | string;
  /** Values to keep out of its log, besides the environment's secrets. */
  secrets?: string[];
  /** Folders outside its checkout that the prompt refers to. */
  readable?: string[];
  /** Whether a reply in the wrong form is asked for once more on its thread. A verdict never is. */
  mayRestate?: boolean;
}

/** Starts the turn's job, or attaches to it. */
export async function runTurn<T>(context: StepContext, turn: Turn, order: TurnOrder<T>): Promise<AgentResult<T>> {
  const folder = context.record.job(turn.key);
  const exit = await runJob(folder, () => describeJob(context, turn, order), {
    signal: context.signal,
    onTick: progressReporter(context, turn, order),
    queue: queueFor(context, 'maxAgents', order.role),
  });
  const log = await agentOf(folder).read(folder);
  noteUsage(context, log);
  if (turn.thread && log.threadLost) {
    return runTurn(context, { ...turn, key: `${turn.key}-new-thread`, thread: null, interruption: null }, order);
  }
  if (order.sandbox.owner) agentOf(folder).tidy(order.sandbox.checkout);

  const usage = context.record.usage();
  const rules = { schema: order.schema, nonce: nonceOf(folder), maxBytes: order.maxReplyBytes };
  const parsed = log.completed ? parseReply(log.message, rules) : null;
  if (parsed && 'reply' in parsed) return { usage, reply: parsed.reply, thread: log.thread, job: turn.key };
  const again = order.mayRestate && parsed?.isSlip && (await turnAfter(context, turn, 'restated'));
  if (again) {
    const prompt = (): string => renderPrompt('reply-again', { fault: parsed.fault });
    return runTurn(context, again, { ...order, mayRestate: false, briefing: order.prompt, prompt });
  }

  const {
    kind,
    what,
    resetsAt = null,
  }: Diagnosis = parsed ? { kind: 'invalid', what: parsed.fault } : diagnose(context, folder, exit, log);
  const advice = kind === 'auth_failed' ? ` ${agentOf(folder).signInAdvice}` : '';
  const detail = safeText(context, `The ${order.role} ${what.replace(/\.?\s*$/, '.')}`) + advice;
  return { usage, failure: { kind, detail, resetsAt, resume: resumePoint(turn, order, log, kind) } };
}

/** One more turn on the thread of a finished one, with the tokens that it left. Null if it left none. */
export async function turnAfter(
  { record }: StepContext,
  turn: Turn,
  suffix: string,
  job = turn.key,
): Promise<Turn | null> {
  const { thread, usage } = await agentOf(record.job(job)).read(record.job(job));
  const tokens = turn.tokens === null ? null : turn.tokens - (usage ? tokensSpent(usage) : 0);
  return thread && (tokens ?? 1) > 0 ? { key: `${job}-${suffix}`, thread, interruption: null, tokens } : null;
}

export function nonceOf(jobFolder: string): string | null {
  return readIfPresent(join(jobFolder, 'nonce'))?.toString() ?? null;
}

/** The thread of a run's last turn in this role. */
export async function lastThreadOf(record: RunRecord, role: string): Promise<string | null> {
  const turns = listJobs(record.path('jobs')).filter(({ claim, folder }) => claim.label === role && isTurn(folder));
  for (const { folder } of turns.toReversed()) {
    const { thread } = await agentOf(folder).read(folder);
    if (thread) return thread;
  }
  return null;
}

export function isTurn(jobFolder: string): boolean {
  return existsSync(schemaFileOf(jobFolder));
}

async function describeJob<T>(context: StepContext, turn: Turn, order: TurnOrder<T>): Promise<JobSpec> {
  const { settings } = context.spec;
  const { model, readable = [] } = order;
  const isWriter = !!order.sandbox.owner;
  const folder = context.record.job(turn.key);
  const schema = providerSchema(order.schema);
  if (!isWriter) writeOnce(join(folder, 'nonce'), randomBytes(16).toString('hex'));
  writeOnce(schemaFileOf(folder), schema);
  const agent = agentFor(model);
  noteAgent(folder, agent);
  context.record.noteCast({ [order.role]: { ...model, agent: agent.name } });

  const launch = await launchOf(context, agent);
  const reads = [...readable, ...(order.sandbox.reads ?? [])];
  const sandbox = await sandboxFor(context, { ...order.sandbox, reads }, launch, folder);
  const request: TurnRequest = {
    ...model,
    sandbox,
    confine: async (alsoReads) =>
      CONFINEMENT.forCommand(
        await launchOf(context, CONFINEMENT),
        { ...sandbox, reads: [...sandbox.reads, ...alsoReads] },
        folder,
      ),
    schemaFile: schemaFileOf(folder),
    thread: turn.thread,
    usage: turn.thread ? context.record.threadUsage(turn.thread) : null,
    tokens: turn.tokens,
    readable,
    keepExecRules: settings.execRules,
  };
  const [{ argv, gateway, secrets = [] }, prompt] = await Promise.all([
    agent.commandLine(launch, request, folder),
    promptFor(turn, order),
  ]);
  // The log is also where the reply is read from. A word or a number that its form has anyway gives nothing away.
  const isPartOfTheForm = (value: string): boolean =>
    /^\d{1,9}$/.test(value) || `${agent.eventWords} ${schema}`.includes(value);
  return {
    label: order.role,
    argv,
    gateway,
    cwd: launch.cwd,
    // Codex runs `git status` in the checkout, outside its sandbox.
    env: await withFiltersOff(launch.env, context.repository),
    stdin: isWriter ? prompt : `${prompt}\n\nReview nonce: ${nonceOf(folder)}\n`,
    timeoutSeconds: settings.agentTimeoutSeconds,
    silenceSeconds: settings.agentSilenceSeconds,
    lastLine: agent.lastEvent,
    nice: settings.nice,
    conceal: [...valuesToConceal(context), ...secrets, ...(order.secrets ?? [])].filter(
      (value) => !isPartOfTheForm(value),
    ),
  };
}

async function promptFor<T>({ thread, interruption }: Turn, question: AgentQuestion<T>): Promise<string> {
  if (thread && interruption) return renderPrompt(interruption === 'invalid' ? 'report-again' : 'continue', {});
  const briefing = thread ? undefined : await question.briefing?.();
  return [briefing, await question.prompt()].filter(Boolean).join('\n\n');
}

interface Diagnosis {
  kind: FailureKind;
  /** Words that follow "The executor". */
  what: string;
  resetsAt?: string | null;
}

function diagnose(context: StepContext, folder: string, exit: JobExit, log: TurnLog): Diagnosis {
  const { failure, complaint, produced } = log;
  if (failure) {
    const { kind, message, resetsAt } = agentOf(folder).classify(failure, new Date(exit.endedAt), context.env);
    // Whatever its words, a refusal before the model has done anything says nothing about the work.
    const known = kind ?? (produced ? 'failed' : 'provider_refused');
    return { kind: known, resetsAt, what: `was ${known === 'provider_refused' ? 'refused' : 'stopped'}: ${message}` };
  }
  if (exit.silent)
    return {
      kind: 'timeout',
      what: `was silent for ${context.spec.settings.agentSilenceSeconds} s ("agentSilenceSeconds")`,
    };
  if (exit.end === 'timeout')
    return { kind: 'timeout', what: `did not finish within ${context.spec.settings.agentTimeoutSeconds} s` };
  if (exit.end !== 'exited') return { kind: 'failed', what: 'was killed, perhaps by a reboot' };
  return { kind: 'failed', what: `exited with ${exit.exitCode}: ${safeText(context, complaint, 600, 'end')}` };
}

function resumePoint<T>(
  turn: Turn,
  { sandbox }: TurnOrder<T>,
  log: TurnLog,
  kind: FailureKind,
): AgentFailure['resume'] {
  // A reviewer that gave a bad verdict is not asked to restate it: another starts afresh.
  if (kind === 'invalid' && !sandbox.owner) return { thread: null, interruption: null };
  return log.heard
    ? { thread: log.thread, interruption: kind }
    : { thread: turn.thread ?? log.thread, interruption: turn.interruption };
}

function progressReporter<T>(context: StepContext, { key }: Turn, { role }: AgentQuestion<T>): () => void {
  const { record } = context;
  let shown = '';
  return () => {
    const progress = agentOf(record.job(key)).peek(record.job(key));
    noteUsage(context, progress);
    const now = progress.doing ? safeText(context, progress.doing, 160) : shown;
    if (now !== shown) record.noteDoing(key, now);
    shown = now;
    context.report?.(`${role}: ${shown || 'thinking'} (${tokensSpent(record.usage())} tokens)`);
  };
}

function noteUsage({ record }: StepContext, { thread, usage }: Omit<TurnProgress, 'doing'>): void {
  if (thread && usage) record.noteUsage(thread, usage);
}

function schemaFileOf(jobFolder: string): string {
  return join(jobFolder, 'schema.json');
}
