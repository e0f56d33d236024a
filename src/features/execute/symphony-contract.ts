import { z } from 'zod';
import { readIfPresent, writeAtomically, writeOnce } from '../../base/files.js';
import type { Turn } from '../../engine/agent.js';
import type { StepContext } from '../../engine/context.js';
import { fileAt, findCommit } from '../../system/git/repository.js';

export const COMPILER = 'improve-codex:clanker';
export const ORCHESTRATOR = 'codex:symphony';
export const WORKFLOW_FILE = 'WORKFLOW.improve.md';

const manifestSchema = z.object({ scripts: z.record(z.string(), z.unknown()) });

/** Decides, in preflight, whether the repository's own orchestration does the work, and returns what to tell the user. */
export async function chooseExecutor(context: StepContext): Promise<string[]> {
  const branch = context.spec.settings.symphonyBranch;
  if (!branch) return [];
  const missing = await missingParts(context, branch);
  if (missing.length)
    return [`Improve's own executor is used, since the Symphony contract lacks ${missing.join(' and ')}.`];
  writeAtomically(context.record.path('symphony', 'branch'), branch);
  return [
    `Symphony works unsandboxed on ${branch}, where its commits are unreviewed and its tokens uncounted. Merge the run's branch, not that one.`,
  ];
}

/** Symphony gets the first turn only. A revision or a recovery is the executor's. */
export function symphonyBranchFor({ record }: StepContext, { key }: Turn): string | null {
  const branch = readIfPresent(record.path('symphony', 'branch'))?.toString();
  if (!branch) return null;
  const turnFile = record.path('symphony', 'turn');
  writeOnce(turnFile, key);
  return String(readIfPresent(turnFile)) === key ? branch : null;
}

async function missingParts({ repository }: StepContext, branch: string): Promise<string[]> {
  const commit = await findCommit(repository, `refs/heads/${branch}`);
  if (!commit) return [`the branch ${branch}`];
  const scripts = scriptsOf(await fileAt(repository, commit, 'package.json'));
  return [
    ...[COMPILER, ORCHESTRATOR].filter((name) => !scripts[name]).map((name) => `the npm script ${name}`),
    ...((await fileAt(repository, commit, WORKFLOW_FILE)) === null ? [WORKFLOW_FILE] : []),
  ];
}

function scriptsOf(manifest: string | null): Record<string, unknown> {
  try {
    return manifestSchema.parse(JSON.parse(String(manifest).replace(/^\uFEFF/, ''))).scripts;
  } catch {
    return {};
  }
}
