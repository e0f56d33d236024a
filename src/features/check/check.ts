import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { secretValues } from '../../base/environment.js';
import type { Env } from '../../base/programs.js';
import { withoutSecrets } from '../../base/safe-text.js';
import { describeExpectation } from '../../plan/gates/judge.js';
import { findCycle } from '../../plan/order.js';
import { inScope } from '../../plan/scope.js';
import type { Deferred, Environment, Plan, Problem } from '../../plan/types.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import type { Toolchain } from '../../system/backlog/lockfiles.js';
import type { Settings } from '../../system/store/settings.js';
import { gatesOf, laneOf, missingSetup, setupOf } from '../execute/draft.js';
import { driftOf } from '../execute/drift.js';
import { lintProposedPlan } from '../refine/proposed/lint.js';

/** Exactly what a run of this plan would run, enforce and defer. */
export interface PlanCheck extends Pick<Plan, 'id' | 'title' | 'format' | 'runsAfter' | 'problems'> {
  path: string;
  lane: string;
  dependsOn: string[];
  scope: { in: string[]; out: string[] };
  setup: string[];
  environment: Environment;
  gates: { command: string; expects: string; line: number | null }[];
  deferred: string[];
  deferrals: Deferred[];
}

export interface CheckInputs {
  backlog: Backlog;
  settings: Settings;
  env: Env;
  /** Null outside a repository, where nothing can be said of drift, paths or setup. */
  repository: { changedSince: Map<string, string[]>; uninstalled: Toolchain[]; pathEndings: Set<string> } | null;
}

/** Authors shorten paths, so every run of whole segments of a path counts as a name for something that exists. */
export function pathEndings(paths: string[]): Set<string> {
  const endings = new Set<string>();
  const seen = new Set<string>();
  for (let path of paths) {
    for (; path !== '.' && !seen.has(path); path = dirname(path)) {
      seen.add(path);
      const segments = path.split('/');
      for (const index of segments.keys()) endings.add(segments.slice(index).join('/'));
    }
  }
  return endings;
}

export function checkPlans(files: PlanFile[], inputs: CheckInputs): PlanCheck[] {
  const { backlog, settings } = inputs;
  const secrets = secretValues(inputs.env);
  const needs = dependencyGraph(backlog, files);
  const cycles = cyclesIn(needs);

  return files.map((file) => {
    const { path, plan } = file;
    const cycle = cycles.get(path);
    const lane = plan.lane ?? 'standard';
    const problems: Problem[] = [
      ...plan.problems,
      ...(cycle ? [error(`Its dependencies form a cycle: ${cycle.join(' → ')}. Remove one of them.`)] : []),
      ...(laneOf(lane)
        ? []
        : [warning(`The lane "${lane}" is unknown. Use economy, standard or deep, or pass --lane.`)]),
      ...(plan.format === 'proposed' ? lintProposedPlan(file.text) : []),
      ...missingDependencies(backlog, file),
      ...repositoryProblems(file, needs.get(path) ?? [], inputs),
    ];
    const check: PlanCheck = {
      path,
      id: plan.id,
      title: plan.title,
      format: plan.format,
      lane,
      dependsOn: backlog.ordering(file).dependsOn,
      runsAfter: plan.runsAfter,
      scope: { in: plan.scope.in, out: plan.scope.out },
      setup: setupOf(plan, settings) ?? [],
      environment: plan.environment,
      gates: gatesOf(plan, settings).map(({ command, expect, line }) => ({
        command,
        expects: describeExpectation(expect),
        line,
      })),
      deferred: plan.deferred.map(({ text }) => text),
      deferrals: plan.deferred,
      problems,
    };
    return withoutSecrets(check, secrets);
  });
}

/** The named plans and all that they depend on, each with the files of its dependencies. */
function dependencyGraph(backlog: Backlog, named: PlanFile[]): Map<string, PlanFile[]> {
  const files = new Map(named.map((file) => [file.path, file]));
  const graph = new Map<string, PlanFile[]>();
  for (const file of files.values()) {
    const found = backlog.ordering(file).dependsOn.flatMap((id) => backlog.neighbour(file, id).files);
    const needed = found.map((path) => files.get(backlog.nameOf(path)) ?? backlog.read(path));
    for (const dependency of needed) files.set(dependency.path, dependency);
    graph.set(file.path, needed);
  }
  return graph;
}

function cyclesIn(graph: Map<string, PlanFile[]>): Map<string, string[]> {
  const cycles = new Map<string, string[]>();
  const next = (): string[] | null =>
    findCycle(
      [...graph]
        .filter(([id]) => !cycles.has(id))
        .map(([id, needed]) => ({ id, dependsOn: needed.map(({ path }) => path) })),
    );
  for (let cycle = next(); cycle; cycle = next()) for (const path of cycle) cycles.set(path, cycle);
  return cycles;
}

function missingDependencies(backlog: Backlog, file: PlanFile): Problem[] {
  return backlog.ordering(file).dependsOn.flatMap((id) => {
    const { files, row } = backlog.neighbour(file, id);
    if (files.length > 1)
      return [
        warning(
          `It depends on plan ${id}, and ${files.map((path) => backlog.nameOf(path)).join(' and ')} both have that number.`,
        ),
      ];
    return files.length || row ? [] : [warning(`It depends on plan ${id}, which has no file and no row in the index.`)];
  });
}

function repositoryProblems(
  { path, plan }: PlanFile,
  needed: PlanFile[],
  { backlog, settings, repository }: CheckInputs,
): Problem[] {
  // A finished plan has drifted by its own work.
  if (!repository || ['DONE', 'REJECTED'].includes(String(backlog.rowOf(path)?.status))) return [];
  const isThere = (cited: string): boolean =>
    repository.pathEndings.has(cited.replace(/\/$/, '')) ||
    existsSync(join(backlog.root, cited)) ||
    needed.some((other) => inScope(other.plan, cited));
  const noSetup =
    !setupOf(plan, settings) && gatesOf(plan, settings).length ? missingSetup(repository.uninstalled) : null;
  return [
    ...driftOf(plan, repository.changedSince).map((message) => warning(message)),
    ...plan.citedPaths
      .filter((cited) => !isThere(cited.path))
      .map((cited) => warning(`It cites ${cited.path}, which does not exist.`, cited.line)),
    ...(noSetup ? [warning(noSetup)] : []),
  ];
}

function error(message: string): Problem {
  return { severity: 'error', line: null, message };
}

function warning(message: string, line: number | null = null): Problem {
  return { severity: 'warning', line, message };
}
