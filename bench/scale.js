// Does a batch cost the same a plan at 1,000 plans as at 20, and does `status` stay quick with 1,000 runs?
import { Home } from '../dist/src/system/store/home.js';
import { RunRecord } from '../dist/src/system/store/records.js';
import { temporalClient } from '../tests/support/temporal.js';
import { footprint, openBenchLab, percentile, timed, withCleanup } from './support.js';

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [20, 200, 1000];
console.log('| Plans | Time a plan | Executions | Longest history | Peak worker memory |\n|---|---|---|---|---|');

for (const size of sizes) {
  await withCleanup(async (t) => {
    const lab = await openBenchLab(t);
    Array.from({ length: size }, lab.newPlan);
    const { workerPid } = await lab.improve.up();
    let peak = 0;
    const sampler = setInterval(() => {
      peak = Math.max(peak, footprint(workerPid).megabytes);
    }, 500);
    let batch;
    const time = await timed(async () => {
      batch = await lab.succeed('execute', '--jobs', '2');
    }).finally(() => clearInterval(sampler));

    const client = await temporalClient(t, lab);
    const histories = [];
    for await (const { runId } of client.workflow.list({ query: `WorkflowId = "${batch.id}"` })) {
      histories.push(await client.workflow.getHandle(batch.id, runId).describe());
    }
    const most = (key) => Math.max(...histories.map((history) => history[key]));
    const longest = `${most('historyLength')} events, ${(most('historySize') / 1e6).toFixed(1)} MB`;
    console.log(
      `| ${size} | ${(time / size / 1000).toFixed(2)} s | ${histories.length} | ${longest} | ${Math.round(peak)} MB |`,
    );
    if (size === sizes.at(-1)) await timeStatus(lab, batch.runs);
  });
}

/** Tops the home up to 1,000 records with copies of real ones. */
async function timeStatus(lab, runs) {
  for (let count = runs.length; count < 1000; count++) {
    const id = `copy-${count}`;
    new RunRecord(new Home(lab.env), id).save({ ...runs[count % runs.length], id });
  }
  const times = [];
  for (let sample = 0; sample < 7; sample++) times.push(await timed(() => lab.succeed('status')));
  console.log(`\n\`improve status --json\` with 1,000 runs: ${(percentile(times, 0.5) / 1000).toFixed(2)} s`);
}
