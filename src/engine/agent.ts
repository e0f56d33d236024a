import type { z } from 'zod';
import type { Grant, Model } from '../model/options.js';
import { parseReply } from '../model/replies.js';
import type { AgentResult, Turn } from '../model/turn.js';
import { agentFor, agentOf } from '../system/agents/index.js';
import type { WorktreeSpec } from '../system/git/worktree.js';
import { sideCheckout } from './checkouts.js';
import type { StepContext } from './context.js';
import { startServices } from './services.js';
import { type AgentQuestion, nonceOf, runTurn } from './turn.js';

export interface WritingAgent<T> extends AgentQuestion<T> {
  model: Model;
  /** The one checkout that it may write. */
  checkout: string;
  grants: Grant[];
}

export interface ReadOnlyAgent<T> extends AgentQuestion<T> {
  /** What the run's clean checkout holds if it has to be made: by default the base, without the user's ignored files. */
  checkout?: Pick<WorktreeSpec, 'tree' | 'include'>;
}

export async function runWritingAgent<T>(
  context: StepContext,
  turn: Turn,
  { checkout, grants, ...agent }: WritingAgent<T>,
): Promise<AgentResult<T>> {
  // Preflight has seen them start. If one fails now, the agent's own work may be the cause, and is for it to fix.
  const { sandbox, stop } = await startServices(context, turn.key, { checkout, owner: 'executor', grants });
  return runTurn(context, turn, { ...agent, sandbox }).finally(stop);
}

/**
 * The only way to ask a read-only agent, so that no caller can forget a defence: it reads a checkout that no executor
 * can write, loads nothing from there, has no network, and must echo a nonce, for which its schema needs a field.
 */
export async function askReadOnlyAgent<T>(
  context: StepContext,
  turn: Turn,
  { checkout, ...agent }: ReadOnlyAgent<T>,
): Promise<AgentResult<T>> {
  const { root } = await sideCheckout(context, 'clean', checkout);
  await agentFor(context.spec.settings.critic).disarm(root);
  const sandbox = { checkout: root, owner: null };
  return runTurn(context, turn, { ...agent, model: context.spec.settings.critic, sandbox });
}

/** A finished read-only turn's reply, from the agent's own events. Null if they hold none with that turn's nonce. */
export async function recordedReply<T>(jobFolder: string, schema: z.ZodType<T>): Promise<T | null> {
  const { completed, message } = await agentOf(jobFolder).read(jobFolder);
  const parsed = parseReply(completed ? message : null, { schema, nonce: nonceOf(jobFolder) ?? '' });
  return 'reply' in parsed ? parsed.reply : null;
}

/** Swaps a reply for the bounded part of it that may enter history. */
export async function digest<T, U>(
  result: AgentResult<T>,
  summary: (reply: T, job: string) => U | Promise<U>,
): Promise<AgentResult<U>> {
  return 'reply' in result ? { ...result, reply: await summary(result.reply, result.job) } : result;
}
