import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readJson, writeJson } from '../base/files.js';
import { safeName } from '../base/ids.js';
import { safeText } from '../base/safe-text.js';
import type { GateResult } from '../model/status/run.js';
import { judgeGate } from '../plan/gates/judge.js';
import type { Gate } from '../plan/types.js';
import { editedPaths } from '../system/git/candidate.js';
import { resetTo, restore, type Worktree } from '../system/git/worktree.js';
import { sideCheckout } from './checkouts.js';
import { outputOf, runCommand, shell, unredacted } from './command.js';
import type { StepContext } from './context.js';
import { writableSandbox } from './sandbox.js';
import { setUp } from './setup.js';

export interface GateRequest {
  /** Names this pass. Repeating it after a crash goes on where it was. */
  key: string;
  tree: string;
  setup: string[];
  gates: Gate[];
}

export interface GateReport {
  results: GateResult[];
  setupFailure: string | null;
  /** Tracked files that the gates changed as they ran. */
  rewritten: string[];
  checkout: Worktree;
}

/** How far a pass has come. It is kept with the checkout, so a pass whose checkout was lost begins again. */
interface Pass {
  /** Begins its jobs' keys. */
  jobs: string;
  isSetUp?: boolean;
  rewritten?: string[];
}

/** Runs gates as CI would: in the run's clean checkout, with HEAD at the base and the files at `tree`. */
export async function runGates(context: StepContext, { key, tree, setup, gates }: GateRequest): Promise<GateReport> {
  const checkout = await sideCheckout(context, 'clean', { include: true });
  const sandbox = writableSandbox(context, checkout.root, 'gates');
  const file = join(checkout.gitDir, `improve-${safeName(key)}.json`);
  const pass = readJson<Pass>(file) ?? (await begin(context, key, checkout, tree));
  const note = (progress: Partial<Pass>): void => writeJson(file, Object.assign(pass, progress));
  note({});

  if (gates.length && !pass.isSetUp) {
    const { failure } = await setUp(context, { key: `${pass.jobs}-setup`, commands: setup, checkout, sandbox, tree });
    const notRun = { passed: false, detail: 'not run, because setup failed', output: '' };
    const results = gates.map(({ command }) => ({ command: safeText(context, command), ...notRun }));
    if (failure) return { results, setupFailure: failure, rewritten: [], checkout };
    note({ isSetUp: true });
  }

  const runEach = async (name: string, eachOnTheTree: boolean): Promise<GateResult[]> => {
    const results: GateResult[] = [];
    for (const [index, gate] of gates.entries()) {
      const job = `${pass.jobs}-${name}-${index + 1}`;
      if (eachOnTheTree && !existsSync(context.record.job(job))) await resetTo(checkout, tree);
      const result = await runCommand(context, {
        key: job,
        label: `gate: ${gate.command}`,
        sandbox,
        argv: shell(gate.command),
      });
      const { passed, detail } =
        result.exitCode === null
          ? { passed: false, detail: result.ending }
          : judgeGate(gate, unredacted(context, result));
      const output = passed ? '' : outputOf(context, result, 8000);
      results.push({
        command: safeText(context, gate.command),
        passed,
        detail: safeText(context, detail, 300),
        output,
      });
    }
    return results;
  };
  const inOrder = await runEach('gate', false);
  const rewritten = pass.rewritten ?? (gates.length > 1 ? await editedPaths(checkout) : []);
  note({ rewritten });
  // A formatter or a generator may have fixed the files for the gates after it, and the commit would not have that.
  const isInDoubt = rewritten.length > 0 && inOrder.every(({ passed }) => passed);
  return { results: isInDoubt ? await runEach('gate-alone', true) : inOrder, setupFailure: null, rewritten, checkout };
}

async function begin({ record }: StepContext, key: string, checkout: Worktree, tree: string): Promise<Pass> {
  await restore(checkout, tree);
  const earlier = listFolder(record.path('jobs')).filter((job) => job.startsWith(`${key}-`)).length;
  return { jobs: earlier ? `${key}-anew-${earlier}` : key };
}
