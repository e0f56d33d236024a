// Improve's own cost beside a floor. Name measures to run only those: node bench/speed.js instant idle
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { sideCheckout } from '../dist/src/engine/checkouts.js';
import { runCommand } from '../dist/src/engine/command.js';
import { openProject } from '../dist/src/engine/project.js';
import { withScratchContext } from '../dist/src/engine/scratch.js';
import { capture } from '../dist/src/system/git/candidate.js';
import { openRepository } from '../dist/src/system/git/repository.js';
import { ensureWorktree } from '../dist/src/system/git/worktree.js';
import { Home } from '../dist/src/system/store/home.js';
import { BIN, eventually, latch, openLab } from '../tests/support/lab.js';
import { FIX, works } from '../tests/support/plays.js';
import { floorFor } from './floor.js';
import { FLOOR_MS, timePlansWithASuite } from './suite.js';
import { footprint, openBenchLab, percentile, timed, withCleanup } from './support.js';

const seconds = (ms) => `${(ms / 1000).toFixed(ms < 1000 ? 3 : 2)} s`;
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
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

function serverOf(lab) {
  return JSON.parse(lab.read(join(lab.env.IMPROVE_HOME, 'server/state.json')));
}

/** The share of a core that each process takes over half a minute. */
async function cpuShares(processes) {
  const used = () => processes.map(({ pid }) => footprint(pid).cpuSeconds);
  const before = used();
  await sleep(30_000);
  return used().map((after, at) => (after - before[at]) / 30);
}

const measures = {
  async suite(t) {
    const { first, later, eight, script } = await timePlansWithASuite(t);
    const against = (name, ms, floor, target) =>
      row(name, seconds(ms), seconds(floor), `${(ms / floor).toFixed(2)}×`, target);
    against('A plan on a base that has been tried', later, FLOOR_MS, '≤ 1.15×');
    against('The first plan on a base', first, FLOOR_MS, '≤ 1.4×');
    against('Eight plans, under the defaults', eight, 8 * FLOOR_MS, '≤ 0.45×');
    against('One plan, by a plain script that makes the same calls', script, FLOOR_MS, '');
  },

  async instant(t) {
    const lab = await openBenchLab(t);
    await lab.succeed('execute', lab.newPlan().id);
    const ours = () => {
      const { id } = lab.newPlan();
      return () => lab.succeed('execute', id);
    };
    const floor = () => {
      const { id, file, gate } = lab.newPlan();
      return floorFor(lab, id, file, gate);
    };
    await compare('One plan, with an instant model and suite', '≤ 2×', 9, ours, floor);
  },

  /** The worker, the server and the command that follows the run, while the model says nothing. */
  async waiting(t) {
    const { released, release } = latch();
    const lab = await openLab(t, { ownHome: true, roles: { executor: () => released.then(() => works(FIX)) } });
    const following = execa(process.execPath, [BIN, 'execute', lab.plan()], {
      cwd: lab.repo,
      env: lab.env,
      extendEnv: false,
    });
    await eventually('the executor', () => lab.turns().length);
    await sleep(15_000);
    const { temporal, worker, supervisor, server } = serverOf(lab);
    const shares = await cpuShares([following, worker, temporal, supervisor, server]);
    release();
    await following;
    const [ofCommand, ofWorker, ...others] = shares;
    const found = `command ${percent(ofCommand)}, worker ${percent(ofWorker)}, server ${percent(sum(others))} of a core`;
    row('A run that waits for its model', found, '', '', '≤ 1%, beyond the idle server');
  },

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
    const { server, temporal, worker, supervisor } = serverOf(lab);
    const processes = [temporal, worker, supervisor, server];
    await sleep(30_000);
    const cpu = sum(await cpuShares(processes));
    const [ofServer, ofWorker, ofSupervisor, ofFront] = processes.map(({ pid }) =>
      Math.round(footprint(pid).megabytes),
    );
    const found = `${ofServer} + ${ofWorker} = ${ofServer + ofWorker} MB (supervisor: ${ofSupervisor} MB, front: ${ofFront} MB); ${percent(cpu)} of a core`;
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
