import { existsSync } from 'node:fs';
import { readJsonIfWhole, writeJson } from '../base/files.js';
import { safeName } from '../base/ids.js';
import { safeText } from '../base/safe-text.js';
import type { GateResult } from '../model/status/run.js';
import { commandLineOf, onlyLooks } from '../plan/gates/gate.js';
import type { Gate } from '../plan/types.js';
import { editedPaths } from '../system/git/candidate.js';
import { resetTo } from '../system/git/worktree.js';
import type { StepContext } from './context.js';
import { GatePass, type PassRequest } from './gate-pass.js';
import { despitePortClashes } from './port-clashes.js';
import { hasServices } from './services.js';

export interface GateRequest extends PassRequest {
  gates: Gate[];
  /** What `improve logs` calls each. */
  label?: string;
  /** Run each while no other run of the repository runs a gate. */
  alone?: boolean;
}

export interface GateReport {
  results: GateResult[];
  /** The positions of those that gave no exit code, as after a timeout. */
  unfinished: number[];
  setupFailure: string | null;
  /** Tracked files that the gates changed as they ran. */
  rewritten: string[];
}

/** Runs gates as CI would: after setup, with HEAD at the base and the files at `tree`. Asking again runs nothing. */
export async function runGates(context: StepContext, request: GateRequest): Promise<GateReport> {
  const first = await runOnePass(context, request);
  if (request.alone) return first;
  const again = (attempt: number) =>
    runOnePass(context, { ...request, key: `${request.key}-port-${attempt}`, alone: true });
  return despitePortClashes(context, first, ({ results }) => results, again);
}

async function runOnePass(context: StepContext, request: GateRequest): Promise<GateReport> {
  const file = context.record.path('gates', `${safeName(request.key)}.json`);
  const known = readJsonIfWhole<GateReport>(file);
  if (known) return known;
  const pass = await GatePass.open(context, request);
  const report = await runPass(context, request, pass).finally(() => pass.close());
  writeJson(file, report);
  return report;
}

/** Like `runGates`, and runs each that fails once more, alone and on the restored tree. One that then passes is flaky. */
export async function runGatesTwice(context: StepContext, request: GateRequest): Promise<GateReport> {
  const first = await runGates(context, request);
  const { results, unfinished, setupFailure } = first;
  const running = [...request.gates.entries()].filter(
    ([at, { command }]) => !onlyLooks(command) && !unfinished.includes(at),
  );
  // Those before it run again too, since one may build what it tests.
  const again = running.slice(0, running.findLastIndex(([at]) => !results[at]?.passed) + 1);
  if (setupFailure || !again.length) return first;

  const retry = {
    key: `${request.key}-retry`,
    gates: again.map(([, gate]) => gate),
    label: 'gate, once more',
    alone: true,
    keepsCache: true,
  };
  const second = await runGates(context, { ...request, ...retry });
  const passedThen = new Map(again.map(([at], index) => [at, second.results[index]]));
  return {
    ...first,
    results: results.map((result, at) => {
      const then = passedThen.get(at);
      // It keeps the output of its failure, which is what a reviewer needs to see.
      return !result.passed && then?.passed ? { ...result, passed: true, detail: then.detail, flaky: true } : result;
    }),
  };
}

async function runPass(context: StepContext, request: GateRequest, pass: GatePass): Promise<GateReport> {
  const { gates, tree } = request;
  const setupFailure = gates.length ? await pass.prepare() : null;
  if (setupFailure) {
    const notRun = {
      passed: false,
      detail: `not run, because ${hasServices(context) ? 'setup or a service' : 'setup'} failed`,
      output: '',
    };
    const results = gates.map((gate) => ({ command: safeText(context, commandLineOf(gate)), ...notRun }));
    return { results, unfinished: [], setupFailure, rewritten: [] };
  }

  const runEach = async (name: string, eachOnTheTree: boolean): Promise<Pick<GateReport, 'results' | 'unfinished'>> => {
    const [results, unfinished]: [GateResult[], number[]] = [[], []];
    for (const [index, gate] of gates.entries()) {
      const job = `${pass.progress.jobs}-${name}-${index + 1}`;
      if (eachOnTheTree && !existsSync(context.record.job(job))) await resetTo(pass.checkout, tree);
      const { result, ran } = await pass.run(gate, job, request);
      results.push(result);
      if (ran.exitCode === null) unfinished.push(index);
    }
    return { results, unfinished };
  };

  const inOrder = await runEach('gate', false);
  const rewritten = pass.progress.rewritten ?? (gates.length > 1 ? await editedPaths(pass.checkout) : []);
  if (gates.length > 1) pass.note({ rewritten });
  // A formatter or a generator may have fixed the files for the gates after it, and the commit would not have that.
  const isInDoubt = rewritten.length > 0 && inOrder.results.every(({ passed }) => passed);
  return { ...(isInDoubt ? await runEach('gate-alone', true) : inOrder), setupFailure: null, rewritten };
}
