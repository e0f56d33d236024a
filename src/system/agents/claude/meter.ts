// A turn's job runs this, and this runs Claude Code, which has no budget in tokens and counts them only at a turn's end.
// It passes the events on, puts a running total in place of the many partial ones, and ends a turn that is over budget.
// Being part of the job, it does so also while the worker is away.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { sumUsage, tokensSpent, type Usage, usageSince } from '../../../model/usage.js';
import { linesOf } from '../../process/lines.js';
import { readOwnSettings } from './own-settings.js';

export interface Metering {
  checkout: string;
  variables: Record<string, string>;
  /** Of the thread, before this turn. */
  before: Usage;
  tokens: number | null;
}

type Counts = Partial<
  Record<`${'input' | 'output' | 'cache_creation_input' | 'cache_read_input'}_tokens`, number | null>
>;

/** Only what is needed here. The worker validates what it reads. */
interface Event {
  type?: string;
  event?: { type: string; message?: { usage: Counts }; usage?: Counts; content_block?: { name?: string } };
  usage?: Counts;
  total_cost_usd?: number;
}

const [settings = '', program = '', ...args] = process.argv.slice(2);
const { checkout, variables, before, tokens } = JSON.parse(settings) as Metering;
// Read here, since one may hold a key, and anyone can read this program's arguments.
const env = { ...process.env, ...readOwnSettings(process.env).variables, ...variables };
const claude = spawn(program, args, { cwd: checkout, env, stdio: ['inherit', 'pipe', 'inherit'] });
const exited = once(claude, 'exit');

let [earlier, total, response, isReply] = [before, before, {} as Counts, false];
for await (const { line, isWhole } of linesOf(claude.stdout.setEncoding('utf8'))) {
  if (!isWhole) continue;
  const { type, event, usage, total_cost_usd: dollars } = parse(line);
  if (type === 'result') await report(usage, dollars);
  if (type !== 'stream_event') await print(line);
  // The job looks for this line. The result's own may be too long for that.
  if (type === 'result') await print(JSON.stringify({ type: 'improve_end' }));
  if (event?.type === 'message_start') [earlier, response, isReply] = [total, event.message?.usage ?? {}, false];
  isReply ||= event?.content_block?.name === 'StructuredOutput';
  if (event?.type !== 'message_start' && event?.type !== 'message_delta') continue;

  response = { ...response, ...Object.fromEntries(Object.entries(event.usage ?? {}).filter(([, count]) => count)) };
  total = sumUsage([earlier, usageOf(response)]);
  await print(JSON.stringify({ type: 'improve_usage', total }));
  if (
    event.type === 'message_delta' &&
    !isReply &&
    tokens !== null &&
    tokensSpent(usageSince(before, total)) >= tokens
  ) {
    claude.kill('SIGKILL');
    await print(JSON.stringify({ type: 'improve_budget' }));
    break;
  }
}
process.exit((await exited)[0] ?? 1);

/** Its own figure also has the requests that it did not stream. */
function report(counts: Counts = {}, dollars = 0): Promise<void> {
  const told = sumUsage([before, usageOf(counts)]);
  total = { ...(told.inputTokens > total.inputTokens ? told : total), dollars: Math.max(dollars, before.dollars ?? 0) };
  return print(JSON.stringify({ type: 'improve_usage', total }));
}

function usageOf(counts: Counts): Usage {
  const cachedInputTokens = counts.cache_read_input_tokens ?? 0;
  const inputTokens = (counts.input_tokens ?? 0) + (counts.cache_creation_input_tokens ?? 0) + cachedInputTokens;
  return { inputTokens, cachedInputTokens, outputTokens: counts.output_tokens ?? 0 };
}

function parse(line: string): Event {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

function print(line: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${line}\n`, () => resolve()));
}
