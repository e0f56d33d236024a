import { setTimeout as sleep } from 'node:timers/promises';

/** Tries once more after each of these pauses, and throws the last error. */
export async function withRetries<T>([pause, ...later]: number[], attempt: () => Promise<T>): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    if (pause === undefined) throw error;
    await sleep(pause);
    return withRetries(later, attempt);
  }
}
