/** A longer gap between two readings is taken for the machine's sleep, which macOS's own clocks count. */
const LONGEST_GAP_MS = 5000;

/** Gives the seconds that the machine has been awake since this call. It must be read at least once a second. */
export function awakeClock(now: () => number = () => performance.now()): () => number {
  let [last, awakeMs] = [now(), 0];
  return () => {
    const time = now();
    awakeMs += Math.min(time - last, LONGEST_GAP_MS);
    last = time;
    return awakeMs / 1000;
  };
}
