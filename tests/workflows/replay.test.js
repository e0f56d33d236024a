import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { savedHistories } from '../support/histories.js';
import { PROJECT } from '../support/scratch.js';

Runtime.install({
  logger: new DefaultLogger('ERROR', () => {}),
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
});

async function failuresOf(histories) {
  const options = { workflowBundle: { codePath: join(PROJECT, 'dist/worker/workflows.js') } };
  const failures = [];
  let index = 0;
  for await (const { error } of Worker.runReplayHistories(options, histories)) {
    if (error) failures.push(`${histories[index].name}: ${error.message}`);
    index++;
  }
  assert.equal(index, histories.length);
  return failures;
}

// A failure here means that a run in flight would break on upgrade. Put the change behind `patched()`.
test("every saved history replays against today's workflows", async () => {
  const histories = savedHistories();
  const workflows = Object.keys(await import('../../dist/workflows/index.js'));

  assert.deepEqual(await failuresOf(histories), []);
  assert.deepEqual(
    workflows.filter((type) => !histories.some(({ name }) => name.startsWith(`${type}-`))),
    [],
  );
});

test('the saved histories include the rare paths', () => {
  const texts = savedHistories().map(({ name, history }) => {
    const decode = (key, value) => (key === 'data' ? Buffer.from(value, 'base64').toString() : value);
    return `${name} ${JSON.stringify(history, decode)}`;
  });

  for (const path of [
    /step_failed/,
    /executor_timeout/,
    /^executeBatch.*ContinuedAsNew/,
    /^executeBatch.*continuedExecutionRunId/,
  ]) {
    assert.ok(
      texts.some((text) => path.test(text)),
      String(path),
    );
  }
});

test('a history that took another path does not', async () => {
  const saved = savedHistories()
    .map((history) => JSON.stringify(history))
    .find((text) => text.includes('"name":"preflight"'));

  const [failure] = await failuresOf([JSON.parse(saved.replace('"name":"preflight"', '"name":"takeOff"'))]);

  assert.match(failure, /nondeterminism/i);
});
