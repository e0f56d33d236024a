// What does setup cost from a repository's second plan on, beside a worktree made by hand with a warm cache?
// It needs Linux, a registry, and a machine that is doing nothing else.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { makeFolder } from '../dist/src/base/files.js';
import { diskUsage } from '../dist/src/system/process/disk-usage.js';
import { gatesBlock } from '../tests/support/plays.js';
import { npm } from '../tests/support/scratch.js';
import { openBenchLab, percentile, withCleanup } from './support.js';

const SAMPLES = 5;
const WORKSPACE = {
  api: { express: '4.21.2', zod: '3.24.2' },
  web: { react: '18.3.1', 'react-dom': '18.3.1', webpack: '5.98.0' },
  tools: { eslint: '9.22.0', jest: '29.7.0', typescript: '5.8.2' },
};
const MANAGERS = {
  npm: { lock: 'npm install --package-lock-only', install: 'npm ci' },
  pnpm: { lock: 'pnpm install --lockfile-only', install: 'pnpm install --frozen-lockfile' },
};
const INPUTS = ['**/package.json', '*lock*', 'pnpm-workspace.yaml'];
const GATE = { run: `node -e "require('express')"`, cwd: 'packages/api' };

console.log('| Manager | Measure | Improve | By hand | Ratio |\n|---|---|---|---|---|');
for (const [name, manager] of Object.entries(MANAGERS)) {
  await withCleanup(async (t) => {
    const { lab, registry, shell } = await openWorkspace(t, manager);
    const homeSize = () => diskUsage([lab.env.IMPROVE_HOME]);
    const execute = async (setup) => {
      const { id } = lab.newPlan();
      const plan = lab.plan({
        id,
        scope: [`${id}.txt`],
        done: [],
        fields: gatesBlock(setup ? GATE : { run: 'node -v' }),
      });
      // `times` prints the CPU of the install alone.
      lab.config({ setup: [setup ? { run: `${setup} && times`, inputs: INPUTS } : 'true'] });
      return lab.succeed('execute', plan);
    };
    const byHand = (folder) => shell(`git worktree add -q --detach ${folder} && cd ${folder} && ${manager.install}`);

    await byHand('../by-hand');
    const packages = registry.takeDownloads();
    await execute(manager.install);
    await execute(null);
    const first = registry.takeDownloads();

    const samples = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      // The store is in the user's home, and a file that is linked to it takes no more space.
      const ownSize = () => diskUsage([lab.env.HOME, ...samples.map(({ folder }) => folder), folder]);
      const folder = join(lab.root, `by-hand-${sample}`);
      const [ownBefore, before] = [await ownSize(), await homeSize()];
      const hand = await cpuOf(() => byHand(folder));
      registry.takeDownloads();
      let run;
      const whole = await cpuOf(async () => {
        run = await execute(manager.install);
      });
      const [downloads, kept, keptByHand] = [
        registry.takeDownloads(),
        (await homeSize()) - before,
        (await ownSize()) - ownBefore,
      ];
      const installs = await installTimes(lab, run);
      samples.push({
        ...{ folder, hand, downloads, kept, keptByHand, count: installs.length },
        setup: whole - (await cpuOf(() => execute(null))),
        installs: installs.reduce((sum, seconds) => sum + seconds, 0),
      });
    }

    const median = (key) =>
      percentile(
        samples.map((sample) => sample[key]),
        0.5,
      );
    const row = (measure, ours, theirs, show) =>
      console.log(
        `| ${name} | ${measure} | ${show(ours)} | ${show(theirs)} | ${theirs ? `${(ours / theirs).toFixed(2)}×` : ''} |`,
      );
    const seconds = (value) => `${value.toFixed(1)} s`;
    row('Packages downloaded, first plan', first, packages, String);
    row('Packages downloaded, later plans', Math.max(...samples.map(({ downloads }) => downloads)), 0, String);
    row('CPU for setup', median('setup'), median('hand'), seconds);
    row(`Of that, the ${median('count')} installs themselves`, median('installs'), median('hand'), seconds);
    row('Disk kept', median('kept'), median('keptByHand'), (bytes) => `${(bytes / 1e6).toFixed(1)} MB`);
    console.log(
      `| ${name} | Cache and spares, once a repository | ${Math.round((await diskUsage([join(lab.env.IMPROVE_HOME, 'caches')])) / 1e6)} MB | | |`,
    );
  });
}

async function openWorkspace(t, { lock }) {
  const lab = await openBenchLab(t);
  const tools = makeFolder(join(lab.root, 'tools'));
  await npm(tools, 'install', '--prefix', tools, 'pnpm@10');
  const registry = await countingRegistry(t, (await npm(tools, 'config', 'get', 'registry')).stdout);
  Object.assign(lab.env, {
    HOME: makeFolder(join(lab.root, 'user')),
    PATH: [join(tools, 'node_modules/.bin'), lab.env.PATH].join(delimiter),
    npm_config_registry: registry.address,
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  });
  const shell = (line) => execa('sh', ['-c', line], { cwd: lab.repo, env: lab.env, extendEnv: false });

  lab.write('package.json', JSON.stringify({ private: true, workspaces: ['packages/*'] }));
  lab.write('pnpm-workspace.yaml', 'packages:\n  - packages/*\n');
  for (const [name, dependencies] of Object.entries(WORKSPACE))
    lab.write(
      `packages/${name}/package.json`,
      JSON.stringify({ name: `bench-${name}`, version: '1.0.0', dependencies }),
    );
  await shell(lock);
  lab.commit();
  return { lab, registry, shell };
}

/** Stands in front of the real registry, and counts the packages that are fetched through it. */
async function countingRegistry(t, real) {
  let downloads = 0;
  const server = createServer(async ({ url, headers }, response) => {
    const answer = await fetch(real.replace(/\/$/, '') + url, { headers: { accept: headers.accept ?? '*/*' } });
    const body = Buffer.from(await answer.arrayBuffer());
    const isPackage = url.endsWith('.tgz');
    downloads += Number(isPackage);
    response.writeHead(answer.status).end(isPackage ? body : String(body).replaceAll(real, address));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${server.address().port}/`;
  const takeDownloads = () => {
    const count = downloads;
    downloads = 0;
    return count;
  };
  return { address, takeDownloads };
}

/** The whole machine's CPU seconds, since the work is spread over the worker, its jobs and their sandboxes. */
async function cpuOf(work) {
  const busy = () => {
    const [user, nice, system] = readFileSync('/proc/stat', 'utf8').split(/\s+/).slice(1, 4).map(Number);
    return (user + nice + system) / 100;
  };
  const before = busy();
  await work();
  return busy() - before;
}

async function installTimes(lab, run) {
  const jobs = (await lab.improve.logs(run.id)).filter(({ label }) => label.startsWith('setup: '));
  return jobs.map(({ folder }) =>
    [...lab.read(join(folder, 'stdout')).matchAll(/(\d+)m([\d.]+)s/g)]
      .slice(-2)
      .reduce((sum, [, m, s]) => sum + m * 60 + Number(s), 0),
  );
}
