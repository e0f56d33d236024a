import * as z from 'zod';
import { readSlice } from '../../../base/files.js';
import { oneLine } from '../../../base/text/plain.js';
import type { FailureKind } from '../../../model/turn.js';
import { linesOfFile } from '../../process/lines.js';
import type { TurnLog, TurnProgress } from '../agent-cli.js';

const WINDOW_BYTES = 64 * 1024;

const part = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  content: z.unknown().optional(),
});
const eventSchema = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  session_id: z.string().optional(),
  /** On a message that the program made up, to tell of a failed request. */
  error: z.unknown().optional(),
  message: z
    .object({ content: z.array(part).catch([]) })
    .optional()
    .catch(undefined),
  is_error: z.boolean().optional(),
  result: z.string().optional(),
  structured_output: z.unknown().optional(),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().nullish(),
  rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().nullish() }).optional(),
  /** From meter.ts. */
  total: z
    .object({
      inputTokens: z.number(),
      cachedInputTokens: z.number(),
      outputTokens: z.number(),
      dollars: z.number().optional(),
    })
    .optional(),
});

type ClaudeEvent = z.infer<typeof eventSchema>;

export const EVENT_WORDS = `session_id assistant tool_use tool_result StructuredOutput structured_output api_error_status
  terminal_reason rate_limit_info resetsAt rejected is_error improve_usage improve_budget improve_end inputTokens
  cachedInputTokens outputTokens false null`;

/** A turn's failure, as `readTurn` writes it for `classify`. */
const failureSchema = z.object({
  message: z.string(),
  status: z.number().nullish(),
  resetsAt: z.number().nullish(),
  isLimit: z.boolean(),
});

const OVER_BUDGET = 'Its token budget is used up.';

/** The result's `subtype` says "success" also of a failed request. */
export async function readTurn(file: string): Promise<Omit<TurnLog, 'threadLost' | 'complaint'>> {
  const log = {
    thread: null,
    completed: false,
    heard: false,
    produced: false,
    message: null,
    failure: null,
    usage: null,
  } as Awaited<ReturnType<typeof readTurn>>;
  let limit: ClaudeEvent['rate_limit_info'];
  const fail = (message: string, status?: number | null): void => {
    const isLimit = limit?.status === 'rejected';
    log.failure = JSON.stringify({ message, status, isLimit, resetsAt: isLimit ? limit?.resetsAt : null });
  };
  for await (const event of readEvents(file)) {
    if (event.subtype === 'init') log.thread ??= event.session_id ?? null;
    limit = event.rate_limit_info ?? limit;
    log.usage = event.total ?? log.usage;
    log.produced ||= event.type === 'assistant' && !event.error;
    log.heard ||= event.type === 'assistant';
    if (event.type === 'improve_budget') fail(OVER_BUDGET);
    if (event.type !== 'result' || !log.thread) continue;
    // It gives up on a reply that never fits the schema. That is the model's fault, and no provider's.
    const isMisshapen = /structured_output/.test(`${event.subtype} ${event.terminal_reason}`);
    if (event.is_error && !isMisshapen)
      fail(event.result ?? event.terminal_reason ?? 'The turn failed.', event.api_error_status);
    else
      Object.assign(log, {
        completed: true,
        message: event.structured_output ? JSON.stringify(event.structured_output) : null,
      });
  }
  return log;
}

export function classify(failure: string): { kind: FailureKind | null; message: string; resetsAt: string | null } {
  const { message, status, resetsAt, isLimit } = failureSchema.parse(JSON.parse(failure));
  const kinds: [FailureKind, unknown][] = [
    ['token_budget_exhausted', message === OVER_BUDGET],
    // Another try would pay to fail the same way.
    ['failed', status !== 429 && /prompt is too long|context window|output token/i.test(message)],
    ['usage_limit', status === 429 && isLimit],
    ['auth_failed', status === 401 || /not logged in|\/login|token has expired/i.test(message)],
    ['provider_refused', status === 402 || status === 403 || /credit balance/i.test(message)],
    [
      'provider_unavailable',
      status ? [408, 429].includes(status) || status >= 500 : /connect|timed out|API Error/i.test(message),
    ],
  ];
  const kind = kinds.find(([, applies]) => applies)?.[0] ?? null;
  return {
    kind,
    message,
    resetsAt: kind === 'usage_limit' && resetsAt ? new Date(resetsAt * 1000).toISOString() : null,
  };
}

export function peekTurn(file: string): TurnProgress {
  const eventsIn = (start: number): ClaudeEvent[] =>
    readSlice(file, start, WINDOW_BYTES).toString().split('\n').flatMap(parseEvent);
  const last = eventsIn(-WINDOW_BYTES);
  const doing = last.flatMap((event) => (event.type === 'assistant' ? describeEvent(event) : [])).at(-1);
  return {
    thread: eventsIn(0).find(({ subtype }) => subtype === 'init')?.session_id ?? null,
    usage: last.findLast(({ total }) => total)?.total ?? null,
    doing: doing ? oneLine(doing.trim().replace(/\n.*/s, ' …'), 160) : null,
  };
}

export async function* readEvents(file: string): AsyncGenerator<ClaudeEvent> {
  for await (const { line } of linesOfFile(file)) yield* parseEvent(line);
}

/** What a person would say that the agent did, said or saw. */
export function describeEvent({ message }: ClaudeEvent): string[] {
  return (message?.content ?? []).flatMap(({ type, text, name, input = {}, content }) => {
    if (type !== 'tool_use') return text ?? (typeof content === 'string' ? content.trimEnd() : []);
    if (name === 'StructuredOutput') return JSON.stringify(input);
    return name === 'Bash' ? `$ ${input.command}` : `${name} ${input.file_path ?? input.pattern ?? ''}`;
  });
}

function parseEvent(line: string): ClaudeEvent[] {
  try {
    return [eventSchema.parse(JSON.parse(line))];
  } catch {
    // A launcher's greeting, or a line that is cut off.
    return [];
  }
}
