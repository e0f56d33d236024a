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
