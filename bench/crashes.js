// The whole crash matrix: every step, at three moments, with three victims. Then a full disk, if tmpfs can be mounted.
import assert from 'node:assert/strict';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { FOLLOW_UP_POINTS, followUpThroughKills } from '../tests/crashes/follow-ups.js';
import {
  assertUnharmed,
  MOMENTS,
  openCrashLab,
  POINTS,
  runThroughKills,
  seeded,
  VICTIMS,
} from '../tests/crashes/scenario.js';
import { eventually } from '../tests/support/lab.js';
import { PLAN } from '../tests/support/plays.js';
import { inPool, percentile, withCleanup } from './support.js';

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '14' },
    'follow-ups': { type: 'string', default: '9' },
    lanes: { type: 'string', default: '3' },
    seed: { type: 'string', default: '1' },
  },
});
const combinations = MOMENTS.flatMap((moment) => VICTIMS.map((victim) => ({ moment, victim })));
const kills = [];
let harmed = 0;

// Each run is killed at every step. Over nine runs, each step meets each combination.
const [plain, all] = [Number(values.runs), Number(values.runs) + Number(values['follow-ups'])];
await inPool(all, Number(values.lanes), async (run) => {
  const killsAt = (points) =>
    points.map((point, index) => ({ point, ...combinations[(run + 4 * index) % combinations.length] }));
  const random = seeded(Number(values.seed) * 7919 + run);
  const ofEachCommand = Object.entries(FOLLOW_UP_POINTS).map(([command, points]) => [command, killsAt(points)]);
  const scenario = (t) =>
    run < plain
      ? runThroughKills(t, killsAt(Object.keys(POINTS)), random)
      : followUpThroughKills(t, Object.fromEntries(ofEachCommand), random);
  try {
    kills.push(...(await withCleanup(scenario)));
    console.error(`run ${run + 1}: unharmed`);
  } catch (error) {
    harmed++;
    console.error(`run ${run + 1}: HARMED`, error);
  }
});

console.log('| Killed | Kills | Work goes on after: median | longest |\n|---|---|---|---|');
for (const victim of VICTIMS) {
  const own = kills.filter((kill) => kill.victim === victim);
  const delays = own.flatMap(({ heldUpMs }) => (heldUpMs === null ? [] : [heldUpMs / 1000]));
  if (own.length)
    console.log(
      `| ${victim} | ${own.length} | ${percentile(delays, 0.5).toFixed(1)} s | ${percentile(delays, 1).toFixed(1)} s |`,
    );
}
console.log(`\n${kills.length} kills in ${all} runs; ${harmed} runs harmed.`);
for (const kill of kills.filter(({ heldUpMs }) => heldUpMs > 10_000)) console.log('Slow:', JSON.stringify(kill));
for (const phase of ['preflight', 'executing', 'checking', 'reviewing', 'committing']) {
  console.log(`Disk full for 10 s from "${phase}": ${await withCleanup((t) => fillDisk(t, phase))}`);
}
process.exitCode = harmed ? 1 : 0;

async function fillDisk(t, phase) {
  const lab = await openCrashLab(t);
  const disk = lab.env.IMPROVE_HOME;
  mkdirSync(disk);
  if ((await execa('mount', ['-t', 'tmpfs', '-o', 'size=64m', 'tmpfs', disk], { reject: false })).failed)
    return 'not run: mounting tmpfs needs root on Linux';
  try {
    const { id } = await lab.improve.execute({ plans: [PLAN] });
    await eventually(phase, async () => (await lab.improve.status(id)).timeline.some((entry) => entry.phase === phase));
    const filler = join(disk, 'filler');
    // Again and again, since the run frees a little as it goes.
    for (const until = Date.now() + 10_000; Date.now() < until; await sleep(100)) {
      assert.match((await execa('sh', ['-c', 'cat /dev/zero >> "$0"', filler], { reject: false })).stderr, /No space/);
    }
    rmSync(filler);
    let run = await lab.improve.follow(id, { signal: AbortSignal.timeout(120_000) });
    const { reason, moves } = run;
    if (run.phase === 'waiting') run = await lab.move(run, moves[0]);
    await assertUnharmed(lab, run);
    return reason ? `unharmed after "${moves[0]}" (${reason})` : 'unharmed';
  } finally {
    await lab.improve.down({ force: true });
    await execa('umount', ['--lazy', disk]);
  }
}
