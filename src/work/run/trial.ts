import { listOf } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { type Tried, tryGates } from '../../engine/trial.js';
import { onlyLooks } from '../../plan/gates/gate.js';
import { describeExpectation } from '../../plan/gates/judge.js';
import { parseShell } from '../../plan/gates/shell.js';
import { whyUnworkable } from '../../plan/gates/unworkable.js';
import { inScope } from '../../plan/scope.js';
import type { Deferred, Gate } from '../../plan/types.js';
import { CommitFiles } from '../../system/git/commit-files.js';
import type { PlanContext, PlanSpec } from './spec.js';

/** What the trial found, for the gates that remain. */
export interface Trial {
  /** In the order of the gates. */
  onBase: OnBase[];
  warnings: string[];
}

export interface OnBase {
  passed: boolean;
  detail: string;
  /** Whether it gave no exit code, as after a timeout. */
  isUnfinished?: boolean;
  /** Files that a forbidding search finds, and that the plan may not change. */
  foundOutsideScope: string[];
}

export interface TriedPlan extends Trial {
  gates: Gate[];
  /** The inferred gates that no change could pass. */
  deferred: Deferred[];
}

/** Runs a plan's gates on its base, and defers the inferred ones that no change could pass. A declared one throws. */
export async function tryPlan(
  context: StepContext,
  { plan, gates, setup }: Pick<PlanSpec, 'plan' | 'gates' | 'setup'>,
  { attempt = 1, provesSetup = false } = {},
): Promise<TriedPlan> {
  const key = `preflight-${attempt}`;
  const tried = await tryGates(context, {
    key: `${key}-trial`,
    configuredKey: key,
    setup,
    gates,
    provesSetup,
    afresh: attempt > 1,
  });
  const files = new CommitFiles(context.repository, context.spec.base);
  const result: TriedPlan = { gates: [], onBase: [], deferred: [], warnings: [] };

  for (const [at, gate] of gates.entries()) {
    const { passed, detail, command, complaints, matches, blocked, isUnfinished } = tried[at] as Tried;
    const line = gate.line ?? 0;
    const why = passed
      ? null
      : whyUnworkable(gate, complaints, plan, onlyLooks(gate.command) ? new Set() : await files.paths());
    const cannotWork = `Line ${line}: no change within the scope could make \`${command}\` work (${why}).`;
    if (why && gate.declared) throw new Error(`${cannotWork} Correct that gate in the plan, and execute it again.`);
    if (why) {
      result.deferred.push({
        text: `\`${command}\` ${describeExpectation(gate.expect)}`,
        why: `It cannot work: ${why}.`,
        line,
      });
      result.warnings.push(`${cannotWork} It is deferred to the advisor pass.`);
      continue;
    }
    if (blocked) result.warnings.push(`Line ${line}: \`${command}\` fails on the base. ${blocked}`);
    const foundOutsideScope =
      forbidsMatches(gate) && plan.scope.in.length ? matches.filter((path) => !inScope(plan, path)) : [];
    if (foundOutsideScope.length) {
      result.warnings.push(
        `Line ${line}: \`${command}\` must find nothing, and finds ${listOf(foundOutsideScope)}, which the scope does not list.`,
      );
    }
    result.gates.push(gate);
    result.onBase.push({ passed, detail, foundOutsideScope, ...(isUnfinished && { isUnfinished }) });
  }
  return result;
}

/** The trial as a step of preflight. What it settles becomes part of the run's spec, once. */
export async function settleGates(context: PlanContext, attempt: number): Promise<void> {
  const { record, spec } = context;
  if (spec.trial || !spec.gates.length) return;
  // A configured gate that is red on the base would waste an executor. Work that exists may well fix it.
  const settings = spec.existing ? { ...spec.settings, gates: [] } : spec.settings;
  const { gates, deferred, ...trial } = await tryPlan({ ...context, spec: { ...spec, settings } }, spec, { attempt });
  if (spec.policy.unattended && !gates.length) {
    throw new Error(`No gate is left, so --unattended cannot check the work. ${trial.warnings.join(' ')}`);
  }
  Object.assign(spec, { gates, trial, plan: { ...spec.plan, deferred: [...spec.plan.deferred, ...deferred] } });
  record.saveSpec(spec);
}

/** Words to follow a gate in a prompt. */
export function describeOnBase(onBase: OnBase | undefined): string {
  if (!onBase) return '';
  const { passed, detail, foundOutsideScope: found } = onBase;
  const outside = found.length ? `, with matches outside the plan's scope in ${listOf(found, 20)}` : '';
  return passed ? ' On the base it passes.' : ` On the base it fails (${detail})${outside}.`;
}

function forbidsMatches({ command, expect }: Gate): boolean {
  return expect.kind === 'nothing' || ('max' in expect && expect.max === 0) || !!parseShell(command)?.[0]?.negated;
}
