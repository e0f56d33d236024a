import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { executorReport, parseReply, providerSchema, reviewReply } from '../../dist/src/model/replies.js';
import { describeEvent, readTurn } from '../../dist/src/system/agents/codex/events.js';
import { classifyFailure, resetTime } from '../../dist/src/system/agents/codex/failures.js';
import { folderFor } from '../support/scratch.js';

const says = (text) => ({ type: 'item.completed', item: { type: 'agent_message', text } });
const RUNS = { type: 'item.started', item: { type: 'command_execution', command: 'ls' } };
const COMPLETED = { type: 'turn.completed', usage: { input_tokens: 9, output_tokens: 1 } };

function reader(t) {
  const file = join(folderFor(t), 'events');
  return (...events) => {
    writeFileSync(
      file,
      events.map((event) => `${typeof event === 'string' ? event : JSON.stringify(event)}\n`).join(''),
    );
    return readTurn(file);
  };
}

test('only the last word of a completed turn is its reply', async (t) => {
  const read = reader(t);
  assert.equal((await read(says('early'), says('a\u2028b'), COMPLETED)).message, 'a\u2028b');
  assert.equal((await read(says('early'), RUNS, COMPLETED)).message, null);
  assert.equal((await read(says('early'), says('x'.repeat(5_000_000)), COMPLETED)).message, null);
  assert.equal((await read(says('early'))).completed, false);
});

test('only turn.failed is a failure', async (t) => {
  const read = reader(t);
  const noise = [
    says('I hit your usage limit in the rate limit test.'),
    { type: 'error', message: 'Reconnecting... 1/5' },
  ];
  assert.equal((await read(...noise, COMPLETED)).failure, null);
  assert.equal((await read({ type: 'turn.failed', error: { message: 'No.' } })).failure, 'No.');
});

test('any other output between events changes nothing', async (t) => {
  const read = reader(t);
  const noise = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.json()), { maxLength: 5 });
  const property = fc.asyncProperty(noise, fc.string({ unit: 'grapheme' }), async (lines, text) => {
    const { message, completed } = await read(...lines, says(text), ...lines, COMPLETED);
    assert.deepEqual([message, completed], [text, true]);
  });
  await fc.assert(property, { seed: 2 });
});

test('a command is shown as the agent typed it', () => {
  const shown = (command) => describeEvent({ ...RUNS, item: { ...RUNS.item, command } });
  assert.equal(shown(`/bin/bash -c "echo \\"a\\" '"'!b'"'"`), `$ echo "a" '!b'`);
  assert.equal(shown('/bin/zsh -lc ls'), '$ ls');
});

test('failures are told apart', () => {
  const kinds = {
    'You’ve hit your usage limit. Try again at 10:39 AM.': 'usage_limit',
    'unexpected status 401 Unauthorized: bad key': 'auth_failed',
    'Your access token could not be refreshed. Please log out and sign in again.': 'auth_failed',
    'exceeded retry limit, last status: 429 Too Many Requests': 'provider_unavailable',
    'stream disconnected before completion: error sending request': 'provider_unavailable',
    'shared rollout token budget exhausted': 'token_budget_exhausted',
    'stream disconnected before completion: Incomplete response returned, reason: content_filter': 'failed',
    'budget reached': 'token_budget_exhausted',
    'The model gpt-401 does not exist': null,
    'unexpected status 429: Request too large for gpt on tokens per min (TPM). Rate limit docs': 'provider_refused',
    'To use Codex with your ChatGPT plan, upgrade to Plus': 'provider_refused',
    'unexpected status 402 Payment Required': 'provider_refused',
  };
  for (const [message, kind] of Object.entries(kinds)) assert.equal(classifyFailure(message), kind, message);
});

test("a limit's reset is read in Codex's time zone", () => {
  const failedAt = new Date('2026-03-01T23:30:00Z');
  assert.equal(resetTime('Try again at 10:39 AM.', failedAt, 'Asia/Tokyo'), '2026-03-02T01:39:00.000Z');
  assert.equal(
    resetTime('try again at Mar 9th, 2026 12:05 AM.', failedAt, 'America/New_York'),
    '2026-03-09T04:05:00.000Z',
  );
  assert.equal(resetTime('Try again later.', failedAt, 'UTC'), null);
});

test('a reply that is missing, malformed, oversized or for another nonce is a fault', () => {
  const verdict = { nonce: 'abc', verdict: 'APPROVE', findings: [] };
  const parse = (reply) =>
    parseReply(typeof reply === 'object' && reply ? JSON.stringify(reply) : reply, {
      schema: reviewReply,
      nonce: 'abc',
    });
  assert.deepEqual(parse(verdict), { reply: verdict });
  const faulty = [
    null,
    'APPROVE',
    'null',
    { ...verdict, nonce: 'abd' },
    { ...verdict, verdict: 'approve' },
    { ...verdict, findings: undefined },
  ];
  for (const reply of [...faulty, { ...verdict, pad: 'x'.repeat(70_000) }]) assert.ok(parse(reply).fault);
});

test('schemas for the provider are strict', () => {
  for (const schema of [executorReport, reviewReply]) {
    JSON.parse(providerSchema(schema), (key, value) => {
      assert.notEqual(key, 'default');
      if (value?.properties)
        assert.deepEqual([value.required, value.additionalProperties], [Object.keys(value.properties), false]);
      return value;
    });
  }
});
