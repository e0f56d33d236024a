import { remove } from '../base/files.js';
import { withLock } from '../system/process/lock.js';
import { RunRecord } from '../system/store/records.js';
import type { Attempt, Spec, StepContext } from './context.js';
import { release } from './release.js';

/** A folder for jobs that belongs to no run. */
class ScratchRecord extends RunRecord {
  override path(...parts: string[]): string {
    return this.home.path('scratch', this.name, ...parts);
  }
}

/** Runs commands in the sandbox for a caller that waits, with no server and no record, and leaves nothing behind. */
export function withScratchContext<S extends Spec, T>(
  name: string,
  known: Pick<StepContext<S>, 'home' | 'repository' | 'spec'> & Attempt,
  work: (context: StepContext<S>) => Promise<T>,
): Promise<T> {
  const { home, repository, signal } = known;
  const record = new ScratchRecord(home, name);
  const context = { ...known, record, env: repository.env };
  const discard = async (): Promise<void> => {
    await release(context);
    await remove(record.path());
  };
  const inTurn = async (): Promise<T> => {
    // One that was killed leaves its checkout and its results behind.
    await discard();
    record.placeCheckouts(known.spec.checkouts);
    try {
      return await work(context);
    } finally {
      await discard();
    }
  };
  return withLock(home.lock('scratch', record.path()), inTurn, signal);
}
