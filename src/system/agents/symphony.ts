// All that Improve knows of Symphony and Clanker: a repository's own npm scripts, which carry out a plan unsandboxed.

import * as z from 'zod';
import { fileAt, findCommit, type Repository } from '../git/repository.js';

const COMPILER = 'improve-codex:clanker';
const ORCHESTRATOR = 'codex:symphony';
const WORKFLOW_FILE = 'WORKFLOW.improve.md';

const manifestSchema = z.object({ scripts: z.record(z.string(), z.unknown()) });

export type SymphonyStep = 'compile' | 'dry-run' | 'once';

export interface SymphonyWork {
  plan: string;
  /** Where Clanker puts the plan in Symphony's own form. */
  compiled: string;
  branch: string;
}

export function symphonyCommandLine(step: SymphonyStep, { plan, compiled, branch }: SymphonyWork): string[] {
  if (step === 'compile')
    return ['npm', 'run', COMPILER, '--', '--plan', plan, '--output', compiled, '--target-branch', branch];
  const selection = ['--workflow', WORKFLOW_FILE, '--plan', compiled, '--plan-tag', 'improve-ready'];
  return ['npm', 'run', ORCHESTRATOR, '--', ...selection, `--${step}`];
}

/** What the branch lacks of the contract. */
export async function missingForSymphony(repository: Repository, branch: string): Promise<string[]> {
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
