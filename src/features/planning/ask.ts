import { readJson, writeJson } from '../../base/files.js';
import { withoutSecrets } from '../../base/safe-text.js';
import { askReadOnlyAgent, digest } from '../../engine/agent.js';
import { sideCheckout } from '../../engine/checkouts.js';
import { guidance } from '../../engine/guidance.js';
import { quote, renderPrompt } from '../../engine/prompts.js';
import type { AgentQuestion } from '../../engine/turn.js';
import type { AgentResult, Turn } from '../../model/turn.js';
import type { Worktree } from '../../system/git/worktree.js';
import { knownSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';

const MAX_REPLY_BYTES = 256 * 1024;
const MAX_CONCEALED = 200;

export interface PlanningAgent<Reply, Summary> extends AgentQuestion<Reply> {
  /** Keeps the reply in the record, and returns the little of it that the workflow needs. */
  keep: (reply: Reply, secrets: string[]) => Promise<Summary> | Summary;
}

/** One read-only agent in the snapshot. Nothing sees its reply before the secrets have been redacted from it. */
export async function askPlanningAgent<Reply, Summary>(
  context: PlanningContext,
  turn: Turn,
  { keep, ...agent }: PlanningAgent<Reply, Summary>,
): Promise<AgentResult<Summary>> {
  await snapshotOf(context);
  const secrets = await knownSecrets(context);
  const concealed = secrets.filter((value) => value.length <= 500).slice(0, MAX_CONCEALED);
  const result = await askReadOnlyAgent(context, turn, {
    mayRestate: true,
    ...agent,
    secrets: concealed,
    maxReplyBytes: MAX_REPLY_BYTES,
  });
  return digest(result, (reply) => keep(withoutSecrets(reply, secrets), secrets));
}

/** A checkout of the run's commit, without the user's ignored files. */
export function snapshotOf(context: PlanningContext): Promise<Worktree> {
  return sideCheckout(context, 'clean');
}

export async function planningPrompt(
  context: PlanningContext,
  name: string,
  values: Record<string, string>,
): Promise<string> {
  return renderPrompt(`advisor/${name}`, { guidance: await guidance(context), ...values });
}

export function quoteJson(label: string, value: unknown): string {
  return quote(label, JSON.stringify(value, null, 1));
}

export function keepNote({ record }: Pick<PlanningContext, 'record'>, name: string, value: unknown): void {
  writeJson(record.path(`${name}.json`), value);
}

export function findNote<T>({ record }: Pick<PlanningContext, 'record'>, name: string): T | null {
  return readJson<T>(record.path(`${name}.json`));
}

/** What an earlier step kept. */
export function readNote<T>(context: Pick<PlanningContext, 'record'>, name: string): T {
  const note = findNote<T>(context, name);
  if (note === null) throw new Error(`The record of ${context.record.id} has no ${name}.json.`);
  return note;
}
