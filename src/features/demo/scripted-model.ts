import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';

/** What the real Codex CLI asked of the model in one turn. */
export interface ModelTurn {
  /** From the prompt's opening, "You are the … in Improve". */
  role: string;
  /** Counts this role's turns, from 1. */
  number: number;
  thread: string;
  model: string;
  effort: string | undefined;
  sandbox: string;
  prompt: string;
  /** Every user message of the thread. */
  transcript: string;
  nonce: string | undefined;
  /** What each of the turn's commands printed, so far. */
  outputs: string[];
  /** The turn's first request, whole: tools, instructions and all. */
  request: string;
}

/** What the model does in a turn: runs the commands, one by one, then replies. An object gets the turn's nonce. */
export interface Play {
  commands?: string[];
  reply?: string | object;
  /** Said before the first command, as a progress message. */
  aside?: string;
  /** Answers with this HTTP status and body instead of a reply. */
  http?: [number, object];
}

export interface ScriptedModel {
  /** A Codex config.toml that sends every turn here. */
  codexConfig: string;
  turns: ModelTurn[];
  /** How many responses it has given. Each counts as 1,000 tokens in and 100 out. */
  responses: () => number;
  close: () => void;
}

const requestSchema = z.object({
  model: z.string(),
  reasoning: z.object({ effort: z.string().optional() }).nullish(),
  client_metadata: z.object({ 'x-codex-turn-metadata': z.string() }),
  input: z.array(
    z.object({
      type: z.string().optional(),
      role: z.string().optional(),
      content: z.unknown().optional(),
      output: z.unknown().optional(),
    }),
  ),
});
const metadataSchema = z.object({ turn_id: z.string(), thread_id: z.string(), sandbox_mode: z.string() });
const textParts = z.array(z.object({ text: z.string().default('') }));

/** A stand-in for the provider, on loopback, for the demo and the tests. Codex and its sandbox stay real. */
export async function startScriptedModel(
  script: (turn: ModelTurn) => Play | Promise<Play>,
  latencyMs = 0,
): Promise<ScriptedModel> {
  const turns: ModelTurn[] = [];
  const plays = new Map<string, { turn: ModelTurn; play: Promise<Play> }>();
  let responses = 0;

  async function respond(body: unknown, response: ServerResponse): Promise<void> {
    const { model, reasoning, client_metadata, input } = requestSchema.parse(body);
    if (input.some(({ type }) => type === 'compaction_trigger')) {
      responses++;
      return send(response, [{ type: 'compaction', encrypted_content: 'scripted' }]);
    }
    const meta = metadataSchema.parse(JSON.parse(client_metadata['x-codex-turn-metadata']));
    let current = plays.get(meta.turn_id);
    if (!current) {
      const said = input.filter(({ role }) => role === 'user').map(({ content }) => textOf(content));
      const [prompt, transcript] = [said.at(-1) ?? '', said.join('\n')];
      const role = /^You are the ([\w -]+?) in Improve/m.exec(transcript)?.[1] ?? 'unknown';
      const turn: ModelTurn = {
        ...{
          role,
          model,
          prompt,
          transcript,
          thread: meta.thread_id,
          sandbox: meta.sandbox_mode,
          effort: reasoning?.effort,
        },
        number: turns.filter((earlier) => earlier.role === role).length + 1,
        nonce: /Review nonce: (\w+)\s*$/.exec(prompt)?.[1],
        outputs: [],
        request: JSON.stringify(body),
      };
      turns.push(turn);
      current = { turn, play: Promise.resolve(script(turn)) };
      plays.set(meta.turn_id, current);
    }
    const { turn } = current;
    const sincePrompt = input.slice(input.findLastIndex(({ role }) => role === 'user'));
    turn.outputs = sincePrompt
      .filter(({ type }) => type === 'function_call_output')
      .map(({ output }) => textOf(output));
    const { commands = [], reply = '', aside, http } = await current.play;
    await sleep(latencyMs);

    const cmd = commands[turn.outputs.length];
    if (http && cmd === undefined) return void response.writeHead(http[0]).end(JSON.stringify(http[1]));
    responses++;
    if (cmd === undefined)
      return send(response, [
        message(typeof reply === 'string' ? reply : JSON.stringify({ nonce: turn.nonce, ...reply })),
      ]);
    const call = {
      type: 'function_call',
      name: 'exec_command',
      call_id: `call-${responses}`,
      arguments: JSON.stringify({ cmd, yield_time_ms: 30_000 }),
    };
    send(response, aside && !turn.outputs.length ? [message(aside), call] : [call]);
  }

  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    json(request)
      .then((body) => respond(body, response))
      .catch((error) =>
        response.writeHead(400).end(JSON.stringify({ error: { message: `The script failed: ${error}` } })),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    codexConfig: configFor((server.address() as AddressInfo).port),
    turns,
    responses: () => responses,
    close: () => server.close().closeAllConnections(),
  };
}

function configFor(port: number): string {
  const provider = `name = "scripted", base_url = "http://127.0.0.1:${port}/v1", wire_api = "responses"`;
  return [
    'model_provider = "scripted"',
    `model_providers.scripted = { ${provider}, request_max_retries = 0, stream_max_retries = 0 }`,
    'check_for_update_on_startup = false',
    'analytics.enabled = false',
    '',
  ].join('\n');
}

function textOf(content: unknown): string {
  return typeof content === 'string'
    ? content
    : textParts
        .parse(content)
        .map(({ text }) => text)
        .join('\n');
}

function message(text: string): object {
  return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
}

function send(response: ServerResponse, items: object[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const emit = (type: string, fields: object): boolean =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  emit('response.created', { response: { id: 'scripted' } });
  for (const item of items) emit('response.output_item.done', { item });
  emit('response.completed', {
    response: { id: 'scripted', usage: { input_tokens: 1000, output_tokens: 100, total_tokens: 1100 } },
  });
  response.end();
}
