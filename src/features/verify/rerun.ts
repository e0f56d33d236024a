import { remove } from '../../base/files.js';
import type { Attempt, StepContext } from '../../engine/context.js';
import { type GateReport, runGates } from '../../engine/gates.js';
import { release } from '../../engine/release.js';
import { locateTools } from '../../system/agents/index.js';
import { pathsOf, type Repository } from '../../system/git/repository.js';
import { withLock } from '../../system/process/lock.js';
import { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../execute/draft.js';

/** A folder for jobs that belongs to no run. */
class ScratchRecord extends RunRecord {
  override path(...parts: string[]): string {
    return this.home.path('scratch', this.name, ...parts);
  }
}

/** Runs a finished run's setup and gates again: sandboxed, in a fresh checkout, with the caller's environment. */
export function rerunGates(
  finished: RunRecord,
  repository: Repository,
  tree: string,
  attempt: Attempt,
): Promise<Omit<GateReport, 'checkout'>> {
  const { home } = finished;
  const { env } = repository;
  const spec = { ...finished.spec<PlanSpec>(), repository: pathsOf(repository), ...locateTools(env) };
  const record = new ScratchRecord(home, `verify-${finished.name}`);
  const context: StepContext = { ...attempt, home, record, spec, env, repository };

  return withLock(home.lock('verify', record.path()), async () => {
    // A verification that was killed leaves its checkout and its results behind.
    await discard(context);
    try {
      return await runGates(context, { key: 'verify', tree, setup: spec.setup, gates: spec.gates });
    } finally {
      await discard(context);
    }
  });
}

async function discard(context: StepContext): Promise<void> {
  await release(context);
  await remove(context.record.path());
}
