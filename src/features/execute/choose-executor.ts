import { readIfPresent, writeAtomically, writeOnce } from '../../base/files.js';
import type { StepContext } from '../../engine/context.js';
import type { Turn } from '../../model/turn.js';
import { missingForSymphony } from '../../system/agents/symphony.js';
import { agentExecutor, type Executor } from './executor.js';
import { symphonyExecutor } from './symphony.js';

/** Decides, in preflight, whether the repository's own orchestration does the work, and returns what to tell the user. */
export async function chooseExecutor(context: StepContext): Promise<string[]> {
  const branch = context.spec.settings.symphonyBranch;
  if (!branch) return [];
  const missing = await missingForSymphony(context.repository, branch);
  if (missing.length)
    return [`Improve's own executor is used, since the Symphony contract lacks ${missing.join(' and ')}.`];
  writeAtomically(context.record.path('symphony', 'branch'), branch);
  return [
    `Symphony works unsandboxed on ${branch}, where its commits are unreviewed and its tokens uncounted. Merge the run's branch, not that one.`,
  ];
}

/** Symphony gets the first turn only. A revision or a recovery is the executor's. */
export function executorFor({ record }: StepContext, { key }: Turn): Executor {
  const branch = readIfPresent(record.path('symphony', 'branch'))?.toString();
  if (!branch) return agentExecutor;
  const turnFile = record.path('symphony', 'turn');
  writeOnce(turnFile, key);
  return String(readIfPresent(turnFile)) === key ? symphonyExecutor(branch) : agentExecutor;
}
