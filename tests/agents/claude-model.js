// A stand-in for Anthropic's Messages API, with the turns and plays of the scripted model that Codex gets.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const partsOf = ({ content }) => (Array.isArray(content) ? content : [{ type: 'text', text: content ?? '' }]);
const textOf = (holder) =>
  partsOf(holder)
    .map(({ text = '' }) => text)
    .join('\n');
const isPrompt = ({ type, text }) => type === 'text' && !/^\s*(<system-reminder|\[structured-output)/.test(text);

/** A command is a line for the shell, or `{ tool, input }`. */
export async function startClaudeModel(script) {
  const [turns, plays] = [[], new Map()];
  let responses = 0;

  async function respond(body, headers, response) {
    const parts = body.messages.flatMap((message) => partsOf(message).map((part) => ({ ...part, from: message.role })));
    const prompts = parts.filter((part) => part.from === 'user' && isPrompt(part));
    const thread = headers['x-claude-code-session-id'];
    const key = `${thread} ${prompts.length}`;
    if (!plays.has(key)) {
      const [prompt, transcript] = [prompts.at(-1).text, prompts.map(({ text }) => text).join('\n')];
      const role = /^You are the ([\w -]+?) in Improve/m.exec(transcript)?.[1] ?? 'unknown';
      const number = turns.filter((earlier) => earlier.role === role).length + 1;
      const nonce = /Review nonce: (\w+)\s*$/.exec(prompt)?.[1];
      const turn = {
        role,
        number,
        thread,
        prompt,
        transcript,
        nonce,
        model: body.model,
        outputs: [],
        request: JSON.stringify(body),
      };
      turns.push(turn);
      plays.set(key, { turn, play: Promise.resolve(script(turn)) });
    }
    const { turn, play } = plays.get(key);
    turn.outputs = parts
      .slice(parts.indexOf(prompts.at(-1)))
      .filter(({ type }) => type === 'tool_result')
      .map(textOf);
    const { commands = [], reply = '', http } = await play;
    const command = commands[turn.outputs.length];
    if (http && command === undefined)
      return response
        .writeHead(http[0], { 'content-type': 'application/json', ...http[2] })
        .end(JSON.stringify(http[1]));

    responses++;
    const schema = body.tools.find(({ name }) => name === 'StructuredOutput').input_schema;
    const replies = typeof reply === 'object' && turn.outputs.length === commands.length;
    const call = replies
      ? { tool: 'StructuredOutput', input: filledIn({ nonce: turn.nonce, ...reply }, schema) }
      : typeof command === 'string'
        ? { tool: 'Bash', input: { command } }
        : command;
    stream(response, body.model, `${thread}-${responses}`, call, String(reply));
  }

  const server = createServer(async (request, response) => {
    if (!/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
    await respond(await json(request), request.headers, response).catch((error) =>
      response.writeHead(400).end(JSON.stringify({ error: { message: `The script failed: ${error.stack}` } })),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    turns,
    responses: () => responses,
    close: () => server.close().closeAllConnections(),
  };
}

/** Claude Code holds a reply to its schema, and plays leave out what is empty. */
function filledIn(value, { type, anyOf = [], properties, items }) {
  if (value === undefined)
    return [type, ...anyOf.map((one) => one.type)].flat().includes('null')
      ? null
      : { array: [], boolean: false, string: '' }[type];
  const object = properties ?? anyOf.find((one) => one.properties)?.properties;
  if (object && value)
    return Object.fromEntries(Object.entries(object).map(([name, schema]) => [name, filledIn(value[name], schema)]));
  return items && value ? value.map((item) => filledIn(item, items)) : value;
}

/** Each response counts as 1,000 tokens in and 100 out. */
function stream(response, model, id, call, text) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const emit = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  const usage = { input_tokens: 1000, output_tokens: 1 };
  emit('message_start', {
    message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
  });
  const empty = call ? { type: 'tool_use', id: `toolu_${id}`, name: call.tool, input: {} } : { type: 'text', text: '' };
  emit('content_block_start', { index: 0, content_block: empty });
  const delta = call
    ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
    : { type: 'text_delta', text };
  emit('content_block_delta', { index: 0, delta });
  emit('content_block_stop', { index: 0 });
  emit('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 100 } });
  emit('message_stop', {});
  response.end();
}
