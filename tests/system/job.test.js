import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import fc from 'fast-check';
import { awakeClock } from '../../dist/src/system/process/awake-clock.js';
import { closeJobs, listJobs, runJob } from '../../dist/src/system/process/job.js';
import { LogWriter } from '../../dist/src/system/process/log-writer.js';
import { eventually, processExists } from '../support/lab.js';
import { folderFor } from '../support/scratch.js';

function openJobs(t) {
  const cwd = folderFor(t);
  const jobs = join(cwd, 'jobs');
  const base = { label: 'test', cwd, env: process.env, timeoutSeconds: 120, nice: 0, conceal: [] };
  return {
    jobs,
    run: (script, spec, watch) =>
      runJob(join(jobs, 'one'), async () => ({ ...base, argv: ['sh', '-c', script], ...spec }), watch),
    read: (name) => readFileSync(join(cwd, name), 'utf8'),
  };
}

const sleeper = (tag) => `sleep 300.${process.pid}${tag}`;

test('an attempt that was given up on and its retries all attach to one job', async (t) => {
  const { run, read } = openJobs(t);
  const script = 'echo ran >> count; sleep 1; exit 7';

  await assert.rejects(run(script, {}, { signal: AbortSignal.timeout(300) }));
  const exits = [...(await Promise.all([run(script), run(script)])), await run(script)];

  assert.deepEqual(
    exits.map(({ exitCode }) => exitCode),
    [7, 7, 7],
  );
  assert.equal(read('count'), 'ran\n');
});

test('racing starts run the command once, at lower priority, with stdin whole and then closed', async (t) => {
  const { run, read } = openJobs(t);
  const stdin = 'é\n'.repeat(1_000_000);

  await Promise.all(Array.from({ length: 5 }, () => run('cat >> heard; ps -o nice= -p $$', { stdin, nice: 19 })));

  assert.equal(read('heard'), stdin);
  assert.equal(read('jobs/one/stdout').trim(), '19');
});

test('the job enforces its own deadline on its whole tree', async (t) => {
  const { run } = openJobs(t);
  const escapes = `require('child_process').spawn('sh', ['-c', '${sleeper(1)}'], { detached: true })`;

  const exit = await run(`node -e "${escapes}"`, { timeoutSeconds: 2 });

  assert.equal(exit.end, 'timeout');
  await eventually('the stray to end', () => !processExists(sleeper(1)));
});

test('a command that lingers after its last line has ended well, and one that falls silent has not', async (t) => {
  const watched = { lastLine: 'finished\\n$', silenceSeconds: 5 };

  const [lingers, silent] = await Promise.all([
    openJobs(t).run(`echo finished; ${sleeper(4)}`, watched),
    openJobs(t).run(`echo finished; echo not quite; ${sleeper(4)}`, { ...watched, silenceSeconds: 1 }),
  ]);

  assert.deepEqual([lingers.end, lingers.exitCode, silent.end, silent.silent], ['exited', 0, 'timeout', true]);
  await eventually('both to end', () => !processExists(sleeper(4)));
});

test("a deadline does not count the machine's sleep", () => {
  const readings = [0, 250, 500, 8 * 3_600_000, 8 * 3_600_000 + 500];
  const clock = awakeClock(() => readings.shift());

  assert.deepEqual([clock(), clock(), clock(), clock()], [0.25, 0.5, 5.5, 6]);
});

test('a grandchild that keeps stdout open holds nothing up, and is ended', async (t) => {
  const { run, read } = openJobs(t);

  const exit = await run(`${sleeper(2)} & echo done`);

  assert.deepEqual([exit.exitCode, read('jobs/one/stdout')], [0, 'done\n']);
  await eventually('the grandchild to end', () => !processExists(sleeper(2)));
});

test('a job whose runner was killed is found dead, and leaves no process', async (t) => {
  const { run, jobs } = openJobs(t);
  const exit = run(sleeper(3));
  await eventually('the command', () => processExists(sleeper(3)));

  process.kill(listJobs(jobs)[0].claim.runner.pid, 'SIGKILL');

  assert.equal((await exit).end, 'died');
  await eventually('the command to end', () => !processExists(sleeper(3)));
});

test('no job starts in a folder that has been closed', async (t) => {
  const { run, jobs, read } = openJobs(t);
  await closeJobs(jobs);

  assert.equal((await run('echo ran > count')).end, 'stopped');
  assert.throws(() => read('count'), /ENOENT/);
});

test('300 MB of output is counted in full and kept in part, by a runner that stays small', async (t) => {
  const { run, jobs, read } = openJobs(t);

  const exit = await run(`yes ${'x'.repeat(999)} | head -n 300000; ps -o rss= -p $PPID >&2; echo last`, {
    keepBytes: 4096,
  });

  assert.deepEqual([exit.stdoutLines, exit.truncated], [300_001, true]);
  assert.ok(statSync(join(jobs, 'one/stdout')).size < 9000);
  assert.match(read('jobs/one/stdout'), /last\n$/);
  assert.ok(Number(read('jobs/one/stderr')) < 200_000, `${read('jobs/one/stderr')} KiB`);
});

test('a concealed value reaches no log, wherever the chunks end', async (t) => {
  const file = join(folderFor(t), 'log');
  const secret = 'häx"-9000-x';
  const pieces = fc.array(fc.constantFrom(secret, 'häx', '\n', 'é', 'text'), { maxLength: 12 });
  const property = fc.asyncProperty(pieces, fc.integer({ min: 1, max: 9 }), async (parts, size) => {
    const bytes = Buffer.from(parts.join(''));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    await new LogWriter(file, { conceal: [secret] }).copy(Readable.from(chunks));
    assert.equal(readFileSync(file, 'utf8'), parts.join('').replaceAll(secret, '[redacted]'));
  });
  await fc.assert(property, { seed: 1 });
});
