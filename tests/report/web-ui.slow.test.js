import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { EXPIRED_SIGN_IN, FAR_OFF, fire, planFile } from '../schedule/support.js';
import { assertFields, eventually, latch, openLab } from '../support/lab.js';
import { approves, FIX, PLAN, planOf, works } from '../support/plays.js';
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
  await eventually('the waiting filter', async () => (await listing()) === 'needs-you,waiting,repository');

  await page.goto((await lab.cli(['ui', '--filter', 'waiting'])).stdout);
  await page.getByRole('link', { name: started.id }).first().click();
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  await details().getByText('Waiting: held').waitFor();
  assert.match(await details().innerText(), /is held for you.*approve commits it.*<img src=evil.png> \*\*loud\*\*/s);
  assert.match(await details().innerText(), /1 file.*src\/double.js/);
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

test('one link lists what status says needs you, and no more', { skip: NO_BROWSER }, async (t) => {
  const executor = (turn) => {
    const id = planOf(turn);
    if (id === '004') return EXPIRED_SIGN_IN;
    return works(turn.transcript.includes('Vague') ? 'touch stray.txt' : `echo ${id} > ${id}.txt`);
  };
  const lab = await openLab(t, { ownHome: true, roles: { executor } });
  const { improve } = lab;
  for (const id of ['001', '002']) planFile(lab, id, { fields: '- **Note**: Vague' });
  const batch = await lab.run({ plans: ['001', '002'] });
  const [blocked, corrected] = batch.runs;
  const signedOut = await improve.execute({ plans: [planFile(lab, '004')] });
  assertFields(await lab.run({ plans: [planFile(lab, '002')] }), { outcome: 'APPROVE' });
  await eventually('the wait', async () => (await improve.status(signedOut.id)).reason === 'auth_failed');
  lab.git('branch', 'short-lived');
  await improve.addSchedule({ name: 'nightly', cron: FAR_OFF, base: 'short-lived' });
  lab.git('branch', '-d', 'short-lived');
  const night = (await fire(improve, 'nightly')).last;
  const { page, close } = await openBrowser();
  t.after(close);
  const known = [batch.id, corrected.id, blocked.id, signedOut.id, night, (await improve.status('002')).id];
  const expectList = async (filter, expected) => {
    const url = (await lab.cli(['ui', '--filter', filter])).stdout;
    // Temporal's lists lag behind its workflows.
    const listed = await eventually(`${expected.length} rows of ${filter}`, async () => {
      await page.goto(url);
      await page.getByRole('link', { name: blocked.id }).first().waitFor();
      const table = await page.getByRole('table').innerText();
      const ids = known.filter((id) => table.includes(id));
      return ids.length === expected.length && ids;
    });
    assert.deepEqual(listed, expected);
  };

  assert.deepEqual(
    (await improve.overview()).needsYou.map(({ id }) => id),
    [signedOut.id, blocked.id],
  );
  await expectList('repository', known);
  await expectList('blocked', [corrected.id, blocked.id]);
  await expectList('needs-you', [blocked.id, signedOut.id, night]);

  await page.getByRole('link', { name: night }).first().click();
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  const details = page.frameLocator('iframe[src*="could"]').locator('body');
  await details.getByText('It could not start').waitFor();
  assert.match(await details.innerText(), /short-lived is gone.*improve schedule edit nightly --base BRANCH/);
  const client = await temporalClient(t, lab);
  assert.equal((await client.workflow.count(`ImproveHost="${blocked.host}"`)).count, known.length);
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
