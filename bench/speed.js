// Improve's own cost beside a floor. Name measures to run only those: node bench/speed.js instant idle
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sideCheckout } from '../dist/src/engine/checkouts.js';
import { runCommand } from '../dist/src/engine/command.js';
import { openProject } from '../dist/src/engine/project.js';
import { withScratchContext } from '../dist/src/engine/scratch.js';
import { capture } from '../dist/src/system/git/candidate.js';
import { openRepository } from '../dist/src/system/git/repository.js';
import { ensureWorktree } from '../dist/src/system/git/worktree.js';
import { Home } from '../dist/src/system/store/home.js';
import { BIN } from '../tests/support/lab.js';
import { floorFor } from './floor.js';
import { footprint, openBenchLab, percentile, timed, withCleanup } from './support.js';

const SLOW_MS = 5000;
const seconds = (ms) => `${(ms / 1000).toFixed(ms < 1000 ? 3 : 2)} s`;
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

/** Medians of alternating samples. Each side prepares, untimed, and returns what to time. */
async function compare(name, target, samples, ours, floor) {
  const times = [[], []];
  for (let sample = 0; sample < samples; sample++) {
    for (const [side, prepare] of [ours, floor].entries()) times[side].push(await timed(await prepare()));
  }
  const [mine, least] = times.map((values) => percentile(values, 0.5));
  row(name, seconds(mine), seconds(least), `${(mine / least).toFixed(2)}×`, target);
}

async function comparePlans(t, name, target, { latencyMs, plans, samples }) {
  const lab = await openBenchLab(t, latencyMs);
  const fresh = () => Array.from({ length: plans }, lab.newPlan);
  await lab.succeed('execute', lab.newPlan().id);
  const ours = () => {
    const ids = fresh().map(({ id }) => id);
    return () => lab.succeed('execute', ...ids, '--jobs', '4');
  };
  const floor = async () => {
    const scripts = await Promise.all(fresh().map(({ id, file, gate }) => floorFor(lab, id, file, gate)));
    return async () => {
      for (const script of scripts) await script();
    };
  };
  await compare(name, target, samples, ours, floor);
}

const measures = {
  instant: (t) => comparePlans(t, 'One plan, warm, instant model', '≤ 2×', { latencyMs: 0, plans: 1, samples: 9 }),
  slow: (t) => comparePlans(t, 'One plan, 5 s replies', '< 1×', { latencyMs: SLOW_MS, plans: 1, samples: 3 }),
  batch: (t) =>
    comparePlans(t, '8 plans, `--jobs 4`, 5 s replies', '≤ 0.35×', { latencyMs: SLOW_MS, plans: 8, samples: 1 }),

  /** One gate that does nothing, from its description to its result. */
  async sandbox(t) {
    const lab = await openBenchLab(t);
    const project = await openProject({ home: new Home(lab.env), env: lab.env }, lab.repo);
    await withScratchContext('bench', project, async (context) => {
      const sandbox = { checkout: (await sideCheckout(context, 'clean')).root, owner: 'gates' };
      let jobs = 0;
      const run = (how) => () => () =>
        runCommand(context, { key: `job-${++jobs}`, label: '', sandbox, argv: ['true'], ...how });
      await compare('A sandboxed command, against a plain job', '', 21, run({}), run({ unsandboxed: {} }));
    });
  },

  async cold() {
    const times = [];
    for (let sample = 0; sample < 5; sample++) {
      await withCleanup(async (t) => {
        const lab = await openBenchLab(t);
        const typed = Date.now();
        const { timeline } = await lab.succeed('execute', lab.newPlan().id);
        // The first phase begins when the first activity has ended.
        times.push(Date.parse(timeline[0].at) - typed);
      });
    }
    row('Cold start to first activity', seconds(percentile(times, 0.5)), '', '', '≤ 3 s');
  },

  async start(t) {
    const lab = await openBenchLab(t);
    await lab.succeed('execute', lab.newPlan().id);
    const node =
      (...args) =>
      () =>
      () =>
        execFileSync(process.execPath, args, { cwd: lab.repo, env: lab.env });
    await compare('`improve --help`, against bare Node', '≤ 2×', 41, node(BIN, '--help'), node('-e', ''));
    await compare('`improve status`, against bare Node', '≤ 5×', 41, node(BIN, 'status'), node('-e', ''));
  },

  async idle(t) {
    const lab = await openBenchLab(t);
    await lab.succeed('execute', lab.newPlan().id);
    const { server, temporal, worker, supervisor } = JSON.parse(
      lab.read(join(lab.env.IMPROVE_HOME, 'server/state.json')),
    );
    const measure = () => [temporal, worker, supervisor, server].map(({ pid }) => footprint(pid));
    await sleep(30_000);
    const before = measure();
    await sleep(30_000);
    const after = measure();
    const [ofServer, ofWorker, ofSupervisor, ofFront] = after.map(({ megabytes }) => Math.round(megabytes));
    const cpu = after.reduce((sum, { cpuSeconds }, index) => sum + cpuSeconds - before[index].cpuSeconds, 0) / 30;
    const found = `${ofServer} + ${ofWorker} = ${ofServer + ofWorker} MB (supervisor: ${ofSupervisor} MB, front: ${ofFront} MB); ${(cpu * 100).toFixed(1)}% of a core`;
    row('Idle server and worker, after a run', found, '', '', '≤ 450 MB');
  },

  async capture(t) {
    const lab = await openBenchLab(t);
    // So many new objects would set git packing in the background.
    lab.git('config', 'gc.auto', '0');
    for (let file = 0; file < 50_000; file++) lab.write(`tree/${file % 50}/${file % 1000}/${file}.txt`, `${file}\n`);
    const commit = lab.commit();
    const worktree = await ensureWorktree(new Home(lab.env), await openRepository(lab.repo, lab.env), {
      path: join(lab.root, 'large'),
      commit,
    });
    await sleep(2000);
    lab.git('-C', worktree.root, 'status');
    for (const file of ['tree/1/1/1.txt', 'tree/2/2/new.txt', 'src/double.js'])
      lab.write(join(worktree.root, file), 'edited\n');
    const status = () => () => lab.git('--no-optional-locks', '-C', worktree.root, 'status', '--porcelain');
    await compare('Capture in 50,000 files, against `git status`', '≤ 2×', 11, () => () => capture(worktree), status);
  },
};

row('Measure', 'Improve', 'Floor', 'Ratio', 'Target');
row(...Array(5).fill('---'));
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(measures))
  await withCleanup(measures[name]);
