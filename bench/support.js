import { readFileSync } from 'node:fs';
import { openLab } from '../tests/support/lab.js';
import { planOf, works } from '../tests/support/plays.js';

/** Gives the test lab the `after` hook that it expects, outside a test runner. */
export async function withCleanup(work) {
  const cleanups = [];
  try {
    return await work({ after: (cleanup) => cleanups.push(cleanup) });
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** Calls `work` with 0 to count - 1, `lanes` at a time. */
export async function inPool(count, lanes, work) {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

/** How many milliseconds the work took. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A lab with its own server, in which plan N creates N.txt. */
export async function openBenchLab(t, latencyMs) {
  const roles = { executor: (turn) => works(`echo done > ${planOf(turn)}.txt`) };
  const lab = await openLab(t, { ownHome: true, latencyMs, roles });
  let plans = 0;
  const newPlan = () => {
    const id = String(++plans).padStart(3, '0');
    const gate = `test -s ${id}.txt`;
    return { id, gate, file: lab.plan({ id, scope: [`${id}.txt`], done: [`\`${gate}\` exits 0`] }) };
  };
  const succeed = async (...args) => {
    const result = await lab.cli([...args, '--json'], { timeout: 3_600_000 });
    if (result.code !== 0) throw new Error(`improve ${args.join(' ')} failed: ${result.stdout.slice(0, 3000)}`);
    return result.json;
  };
  return { ...lab, newPlan, succeed };
}

/** A process's resident memory in MB, and the CPU seconds that it has used. Linux only. */
export function footprint(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const kibibytes = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  return { megabytes: (kibibytes * 1024) / 1e6, cpuSeconds: (Number(stat[11]) + Number(stat[12])) / 100 };
}
