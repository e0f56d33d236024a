import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { approves, FIX, PLAN, works } from '../support/plays.js';
import { temporalClient } from '../support/temporal.js';
import { NO_BROWSER, openBrowser } from './browser.js';
import { tripwire } from './tripwire.js';

test('a held run is found, understood and approved in the browser', { skip: NO_BROWSER }, async (t) => {
  const { released, release } = latch();
  t.after(release);
  const remark = {
    severity: 'MINOR',
    file: null,
    line: null,
    problem: '<img src=evil.png> **loud** @you $1 & [a](b)',
    fix: '',
  };
  const roles = {
    executor: () => released.then(() => works(FIX)),
    critic: () => ({ reply: { ...approves().reply, findings: [remark] } }),
  };
  const lab = await openLab(t, { roles, folder: `Bob's "shop"` });
  lab.plan();
  const started = await lab.improve.execute({ plans: [PLAN], hold: true });
  const { page, close } = await openBrowser();
  t.after(close);
  const { filters } = await lab.improve.ui();
  const client = await temporalClient(t, lab);
  const listing = async () => {
    const names = [];
    for (const [name, url] of Object.entries(filters)) {
      for await (const { workflowId } of client.workflow.list({ query: new URL(url).searchParams.get('query') })) {
        if (workflowId === started.id) names.push(name);
      }
    }
    return names.join();
  };
  const details = () => page.frameLocator('iframe[src*="tokens"]').locator('body');

  await eventually('the running filter', async () => (await listing()) === 'running,repository');
  await eventually('a heartbeat', async () => {
    const { pendingActivities } = (await client.workflow.getHandle(started.id).describe()).raw;
    return pendingActivities.some(({ heartbeatDetails }) => /executor/.test(heartbeatDetails?.payloads[0]?.data));
  });
  await page.goto((await lab.improve.ui({ id: started.id })).url);
  await page.getByRole('tab', { name: 'Pending Activities' }).click();
  await page.getByText(/executor: .* tokens/).waitFor();
  release();
  assertFields(await lab.settle(started), { reason: 'held' });
  await eventually('the waiting filter', async () => (await listing()) === 'waiting,repository');

  await page.goto((await lab.cli(['ui', '--filter', 'waiting'])).stdout);
  await page.getByRole('link', { name: started.id }).first().click();
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  await details().getByText('Waiting: held').waitFor();
  assert.match(await details().innerText(), /is held for you.*approve commits it.*<img src=evil.png> \*\*loud\*\*/s);
  assert.equal((await lab.improve.ui({ id: started.id })).url, page.url());

  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
  const dialog = page.getByRole('dialog', { name: 'Send a Signal' });
  await dialog.getByRole('button', { name: 'Select a signal' }).click();
  await dialog.getByRole('option', { name: 'approve' }).click();
  await dialog.getByRole('button', { name: 'Submit' }).click();

  const run = await lab.improve.follow(started.id, {
    until: ({ phase }) => phase === 'finished',
    signal: AbortSignal.timeout(90_000),
  });
  await page.reload();
  await details().getByText(lab.git('rev-parse', run.branch)).waitFor();
  assert.equal(await details().locator('img, a').count(), 0);
});

test('ui opens no browser from a pipe, and says why it has no address', async (t) => {
  const lab = await openLab(t);
  const BROWSER = lab.write(join(lab.root, 'browser'), '#!/bin/sh\ntouch "$0.opened"\n', 0o755);
  const ui = (env, ...args) => lab.cli(['ui', ...args], { env: { BROWSER, ...env } });
  const idle = { IMPROVE_HOME: join(lab.root, 'idle') };
  const cluster = { ...idle, TEMPORAL_ADDRESS: (await tripwire(t)).address, TEMPORAL_NAMESPACE: 'team' };

  assert.match((await ui({})).stdout, /^http:\/\/127\.0\.0\.1:\d+\/namespaces\/default\/workflows$/);
  const own = await ui({ ...cluster, IMPROVE_UI_URL: 'https://temporal.example/' });
  assert.equal(own.stdout, 'https://temporal.example/namespaces/team/workflows');
  for (const [{ code, stderr }, cause] of [
    [await ui({ ...idle, IMPROVE_UI: 'off' }), /The web UI is off/],
    [await ui(cluster), /IMPROVE_UI_URL is not set/],
    [await ui({}, '--filter', 'sleepy'), /waiting.*blocked.*running/],
  ]) {
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
  assert.throws(() => lab.read(`${BROWSER}.opened`), /ENOENT/);
});
