import { existsSync } from 'node:fs';
import { restore, type Worktree } from '../git/worktree.js';
import { judgeGate } from '../plan/gates/judge.js';
import type { Gate } from '../plan/types.js';
import { writeAtomically } from '../store/files.js';
import { safeName } from '../store/home.js';
import { outputOf, runCommand, shell } from './command.js';
import { type Run, sideCheckout, summarise } from './context.js';
import { writableSandbox } from './sandbox.js';
import type { GateResult } from './status.js';
import { setUp } from './worktree.js';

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
  checkout: Worktree;
}

/** Runs gates as CI would: in the run's clean checkout, with HEAD at the base and the files at `tree`. */
export async function runGates(run: Run, { key, tree, setup, gates }: GateRequest): Promise<GateReport> {
  const checkout = await sideCheckout(run, 'clean', { include: true });
  const sandbox = writableSandbox(run, checkout.root, 'gates');

  // Once gates have begun, a retry must not touch the files under them.
  const begun = run.record.path('begun', safeName(key));
  if (!existsSync(`${begun}.setup`)) {
    await restore(checkout, tree);
    writeAtomically(`${begun}.setup`, '');
  }
  if (gates.length && !existsSync(`${begun}.gates`)) {
    const { failure } = await setUp(run, { key: `${key}-setup`, commands: setup, checkout, sandbox, tree });
    if (failure) {
      const notRun = { passed: false, detail: 'not run, because setup failed', output: '' };
      return {
        results: gates.map(({ command }) => ({ command: summarise(run, command), ...notRun })),
        setupFailure: failure,
        checkout,
      };
    }
    writeAtomically(`${begun}.gates`, '');
  }

  const results: GateResult[] = [];
  for (const [index, gate] of gates.entries()) {
    const result = await runCommand(run, {
      key: `${key}-gate-${index + 1}`,
      label: `gate: ${gate.command}`,
      sandbox,
      argv: shell(gate.command),
    });
    const { passed, detail } =
      result.exitCode === null ? { passed: false, detail: result.ending } : judgeGate(gate, result);
    const output = passed ? '' : outputOf(run, result, 8000);
    results.push({ command: summarise(run, gate.command), passed, detail: summarise(run, detail, 300), output });
  }
  return { results, setupFailure: null, checkout };
}
