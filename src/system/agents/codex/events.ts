import * as z from 'zod';
import { readSlice } from '../../../base/files.js';
import { oneLine } from '../../../base/text/plain.js';
import type { Usage } from '../../../model/usage.js';
import { linesOfFile } from '../../process/lines.js';
import type { TurnLog } from '../agent-cli.js';

export const usageSchema = z
  .object({ input_tokens: z.number(), cached_input_tokens: z.number().default(0), output_tokens: z.number() })
  .transform(
    (usage): Usage => ({
      inputTokens: usage.input_tokens,
      cachedInputTokens: usage.cached_input_tokens,
      outputTokens: usage.output_tokens,
    }),
  );

const eventSchema = z.object({
  type: z.string(),
  thread_id: z.string().optional(),
  usage: usageSchema.optional(),
  message: z.string().optional(),
  error: z.object({ message: z.string() }).optional(),
  item: z
    .object({
      type: z.string(),
      text: z.string().optional(),
      command: z.string().optional(),
      aggregated_output: z.string().optional(),
      changes: z.array(z.object({ path: z.string() })).optional(),
    })
    .optional(),
});

export type CodexEvent = z.infer<typeof eventSchema>;

/** The fixed words of the events that are read here, and of others that must stay well-formed. */
export const EVENT_WORDS = `thread.started thread_id turn.started turn.completed turn.failed item.started item.updated
  item.completed agent_message reasoning command_execution aggregated_output exit_code in_progress file_change changes
  todo_list cached_input_tokens output_tokens status error false null`;

type EventLog = Omit<TurnLog, 'threadLost' | 'complaint'>;

/** Only `turn.failed` is a failure: `error` events are not fatal. */
export async function readTurn(file: string): Promise<EventLog> {
  const log: EventLog = {
    thread: null,
    completed: false,
    heard: false,
    produced: false,
    message: null,
    failure: null,
    usage: null,
  };
  for await (const event of readEvents(file)) {
    const item = event.item?.type === 'error' ? undefined : event.item;
    log.thread ??= event.thread_id ?? null;
    log.produced ||= item !== undefined;
    log.heard ||= log.produced || event.type === 'turn.completed' || event.type === 'turn.failed';
    if (event.type === 'item.started' && item?.type !== 'todo_list') log.message = null;
    if (event.type === 'item.completed' && item?.type === 'agent_message') log.message = item.text ?? null;
    if (event.type === 'turn.failed') log.failure = event.error?.message ?? 'The turn failed.';
    if (event.type === 'turn.completed') Object.assign(log, { completed: true, usage: event.usage ?? null });
  }
  return log;
}

export async function* readEvents(file: string): AsyncGenerator<CodexEvent> {
  for await (const { line, isWhole } of linesOfFile(file)) yield* isWhole ? parseEvent(line) : oversized(line);
}

/** A cheap look at a running turn. */
export function peekTurn(file: string): { thread: string | null; doing: string | null } {
  const eventsIn = (start: number): CodexEvent[] =>
    readSlice(file, start, 32_768).toString().split('\n').flatMap(parseEvent);
  const doing = eventsIn(-32_768)
    .map(describeEvent)
    .findLast((text) => text && !text.startsWith('{'));
  return {
    thread: eventsIn(0)[0]?.thread_id ?? null,
    doing: doing ? oneLine(doing.trim().replace(/\n.*/s, ' …'), 160) : null,
  };
}

/** What a person would say that the agent is doing, or null for bookkeeping. */
export function describeEvent({ type, item, message, error }: CodexEvent): string | null {
  if (type === 'error' || type === 'turn.failed') return error?.message ?? message ?? null;
  if (item?.command !== undefined) return type === 'item.started' ? `$ ${unwrapped(item.command)}` : null;
  if (type !== 'item.completed') return null;
  return item?.changes ? `edits ${item.changes.map(({ path }) => path).join(', ')}` : (item?.text ?? null);
}

/** Codex shows a command as `bash -c WORD`, with the script quoted into one word. */
function unwrapped(command: string): string {
  const word = /^\S*sh -l?c (.*)$/s.exec(command)?.[1];
  const unquote = (_: string, single?: string, double = ''): string => single ?? double.replace(/\\(["\\$`])/g, '$1');
  return word?.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"/gs, unquote) ?? command;
}

function parseEvent(line: string): CodexEvent[] {
  try {
    return [eventSchema.parse(JSON.parse(line))];
  } catch {
    // A launcher's greeting, or a line that is cut off.
    return [];
  }
}

/** A message too long to read must not let an earlier one pass for the last. */
function oversized(line: string): CodexEvent[] {
  const isMessage = line.slice(0, 200).includes('"agent_message"');
  return isMessage ? [{ type: 'item.completed', item: { type: 'agent_message' } }] : [];
}
