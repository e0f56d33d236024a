import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { closeJobs, listJobs, runJob } from '../../dist/src/system/process/job.js';
import { takePlace, waitingJobs } from '../../dist/src/system/process/queue.js';
import { eventually } from '../support/lab.js';
import { folderFor } from '../support/scratch.js';

const queueIn = (root, limit) => ({ folder: join(root, 'queue'), limit, label: 'test', why: 'waits' });

test('no more than the limit are ever at work, and all who stay get their turn', async (t) => {
  const job = fc.record({ comesAt: fc.nat(30), works: fc.nat(30), givesUp: fc.boolean() });
  const cases = fc.sample(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.array(job, { maxLength: 8 })), {
    seed: 1,
    numRuns: 40,
  });

  const play = async ([limit, jobs]) => {
    const root = folderFor(t);
    let atWork = 0;
    const visit = async ({ comesAt, works, givesUp }, index) => {
      await sleep(comesAt);
      const patience = AbortSignal.timeout(givesUp ? 50 : 60_000);
      const leave = await takePlace(queueIn(root, limit), join(root, `job-${index}`), patience).catch(() => null);
      if (!leave) return assert.ok(givesUp);
      assert.ok(++atWork <= limit);
      await sleep(works);
      atWork--;
      leave();
    };
    await Promise.all(jobs.map(visit));
  };
  await Promise.all(cases.map(play));
});

test('a job keeps its place when nobody watches it any more, and gives it up when it ends', async (t) => {
  const root = folderFor(t);
  const spec = { label: 'test', cwd: root, env: process.env, timeoutSeconds: 120, nice: 0, conceal: [] };
  const run = (jobs, argv, signal) =>
    runJob(join(root, jobs, 'one'), async () => ({ ...spec, argv }), { queue: queueIn(root, 1), signal });
  const crash = new AbortController();
  const first = run('first', ['sleep', '120'], crash.signal);
  await eventually('the first job', () => listJobs(join(root, 'first')).length);
  crash.abort();
  await assert.rejects(first);

  const second = run('second', ['true']);
  await eventually('the second to wait', () => waitingJobs(join(root, 'second')).length);
  assert.deepEqual(listJobs(join(root, 'second')), []);
  await closeJobs(join(root, 'first'));

  assert.deepEqual([(await second).exitCode, waitingJobs(join(root, 'second'))], [0, []]);
});
