import type { Attempt } from '../../engine/context.js';
import { type GateReport, runGates } from '../../engine/gates.js';
import { withScratchContext } from '../../engine/scratch.js';
import { locateTools } from '../../system/agents/index.js';
import { pathsOf, type Repository } from '../../system/git/repository.js';
import type { RunRecord } from '../../system/store/records.js';
import type { PlanSpec } from '../../work/run/spec.js';

/** Runs a finished run's setup and gates again: sandboxed, in a fresh checkout, with the caller's environment. */
export function rerunGates(
  finished: RunRecord,
  repository: Repository,
  tree: string,
  attempt: Attempt,
): Promise<GateReport> {
  const spec = { ...finished.spec<PlanSpec>(), repository: pathsOf(repository), ...locateTools(repository.env) };
  return withScratchContext(
    `verify-${finished.name}`,
    { ...attempt, home: finished.home, repository, spec },
    (context) => runGates(context, { key: 'verify', tree, setup: spec.setup, gates: spec.gates }),
  );
}
