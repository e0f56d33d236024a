// How do the morning's commands grow with the number of runs? node bench/commands.js [RUNS...]
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openBenchLab, percentile, timed, withCleanup } from './support.js';

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10, 100];
const SAMPLES = 5;

console.log('| Runs | Command | Seconds | Git processes |\n|---|---|---|---|');
for (const size of SIZES) {
  await withCleanup(async (t) => {
    const lab = await openBenchLab(t);
    const trace = join(lab.root, 'git-trace');
    const batch = await lab.succeed('execute', ...Array.from({ length: size }, () => lab.newPlan().id));
    lab.env.GIT_TRACE = trace;

    const measure = async (args, samples = SAMPLES) => {
      const times = [];
      for (let sample = 0; sample < samples; sample++) {
        rmSync(trace, { force: true });
        times.push(await timed(() => lab.cli(args, { timeout: 3_600_000 }).then(requireSuccess)));
      }
      const calls = existsSync(trace) ? (readFileSync(trace, 'utf8').match(/(?<=built-in: git )\S+/g) ?? []) : [];
      const name = args.filter((word) => word !== batch.id).join(' ');
      console.log(`| ${size} | \`${name}\` | ${(percentile(times, 0.5) / 1000).toFixed(2)} | ${calls.length} |`);
    };
    await measure(['report', batch.id]);
    await measure(['land', batch.id], 1);
    for (const args of [['status'], ['check'], ['execute', '--dry-run'], ['reconcile'], ['clean', '--dry-run']]) {
      await measure(args);
    }
    await measure(['clean', '--yes'], 1);
  });
}

function requireSuccess({ code, stdout, stderr }) {
  if (code !== 0) throw new Error(stdout + stderr);
}
