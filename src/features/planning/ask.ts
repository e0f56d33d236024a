import type { z } from 'zod';
import { readJson, writeJson } from '../../base/files.js';
import { withoutSecrets } from '../../base/safe-text.js';
import { type AgentResult, digest, runAgent, type Turn } from '../../engine/agent.js';
import { sideCheckout } from '../../engine/context.js';
import { guidance, quote, renderPrompt } from '../../engine/prompts.js';
import { readOnlySandbox } from '../../engine/sandbox.js';
import { removeSkills } from '../../system/agents/codex/skills.js';
import { concealing, knownSecrets } from './secrets.js';
import type { PlanningContext } from './spec.js';

const MAX_REPLY_BYTES = 256 * 1024;

type Text = () => Promise<string> | string;

export interface PlanningAgent<Reply, Summary> {
  role: string;
  schema: z.ZodType<Reply>;
  prompt: Text;
  briefing?: Text;
  /** Keeps the reply in the record, and returns the little of it that the workflow needs. */
  keep: (reply: Reply, secrets: string[]) => Promise<Summary> | Summary;
}

/** One read-only agent in the snapshot. Nothing sees its reply before the secrets have been redacted from it. */
export async function askPlanningAgent<Reply, Summary>(
  context: PlanningContext,
  turn: Turn,
  { keep, ...agent }: PlanningAgent<Reply, Summary>,
): Promise<AgentResult<Summary>> {
  const sandbox = readOnlySandbox(context, await snapshotOf(context));
  const secrets = await knownSecrets(context);
  const model = context.spec.settings.critic;
  const result = await runAgent(concealing(context, secrets), turn, {
    ...agent,
    model,
    sandbox,
    maxReplyBytes: MAX_REPLY_BYTES,
  });
  return digest(result, (reply) => keep(withoutSecrets(reply, secrets), secrets));
}

/** A checkout of the run's commit, without the user's ignored files. */
export async function snapshotOf(context: PlanningContext): Promise<string> {
  const { root } = await sideCheckout(context, 'clean');
  await removeSkills(root);
  return root;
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

export function findNote<T>({ record }: PlanningContext, name: string): T | null {
  return readJson<T>(record.path(`${name}.json`));
}

/** What an earlier step kept. */
export function readNote<T>(context: PlanningContext, name: string): T {
  const note = findNote<T>(context, name);
  if (note === null) throw new Error(`The record of ${context.record.id} has no ${name}.json.`);
  return note;
}
