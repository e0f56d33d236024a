import type { z } from 'zod';
import { readJson, writeJson } from '../../base/files.js';
import { type AgentResult, digest, runAgent, type Turn } from '../../engine/agent.js';
import { sideCheckout } from '../../engine/context.js';
import { guidance, quote, renderPrompt } from '../../engine/prompts.js';
import { readOnlySandbox } from '../../engine/sandbox.js';
import { removeSkills } from '../../system/agents/codex/skills.js';
import { concealing, knownSecrets, withoutSecrets } from './secrets.js';
import type { AdvisorRun } from './spec.js';

const MAX_REPLY_BYTES = 256 * 1024;

type Text = () => Promise<string> | string;

export interface Consultation<Reply, Summary> {
  role: string;
  schema: z.ZodType<Reply>;
  prompt: Text;
  briefing?: Text;
  /** Keeps the reply in the record, and returns the little of it that the workflow needs. */
  keep: (reply: Reply, secrets: string[]) => Promise<Summary> | Summary;
}

/** One read-only agent in the snapshot. Nothing sees its reply before the secrets have been struck from it. */
export async function consult<Reply, Summary>(
  run: AdvisorRun,
  turn: Turn,
  { keep, ...agent }: Consultation<Reply, Summary>,
): Promise<AgentResult<Summary>> {
  const sandbox = readOnlySandbox(run, await snapshotOf(run));
  const secrets = await knownSecrets(run);
  const model = run.spec.settings.critic;
  const result = await runAgent(concealing(run, secrets), turn, {
    ...agent,
    model,
    sandbox,
    maxReplyBytes: MAX_REPLY_BYTES,
  });
  return digest(result, (reply) => keep(withoutSecrets(reply, secrets), secrets));
}

/** A checkout of the run's commit, without the user's ignored files. */
export async function snapshotOf(run: AdvisorRun): Promise<string> {
  const { root } = await sideCheckout(run, 'clean');
  await removeSkills(root);
  return root;
}

export async function advisorPrompt(run: AdvisorRun, name: string, values: Record<string, string>): Promise<string> {
  return renderPrompt(`advisor/${name}`, { guidance: await guidance(run), ...values });
}

export function quoteJson(label: string, value: unknown): string {
  return quote(label, JSON.stringify(value, null, 1));
}

export function keepNote({ record }: Pick<AdvisorRun, 'record'>, name: string, value: unknown): void {
  writeJson(record.path(`${name}.json`), value);
}

export function findNote<T>({ record }: AdvisorRun, name: string): T | null {
  return readJson<T>(record.path(`${name}.json`));
}

/** What an earlier step kept. */
export function readNote<T>(run: AdvisorRun, name: string): T {
  const note = findNote<T>(run, name);
  if (note === null) throw new Error(`The record of ${run.record.id} has no ${name}.json.`);
  return note;
}
