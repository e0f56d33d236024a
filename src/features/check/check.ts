import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { secretValues } from '../../base/known-secrets.js';
import type { Env } from '../../base/programs.js';
import { withoutSecrets } from '../../base/safe-text.js';
import { laneOf } from '../../model/options.js';
import { gatesBlock } from '../../plan/gates/declared.js';
import { describeExpectation } from '../../plan/gates/judge.js';
import { findCycle } from '../../plan/order.js';
import { partOfPlan } from '../../plan/parts.js';
import { problemsOf } from '../../plan/read.js';
import { inScope } from '../../plan/scope.js';
import { isAllTicked } from '../../plan/ticks.js';
import type { Covered, Deferred, Environment, Gate, Plan, Problem } from '../../plan/types.js';
import type { Backlog, PlanFile } from '../../system/backlog/folder.js';
import type { CommitFiles } from '../../system/git/commit-files.js';
import type { Settings } from '../../system/store/settings.js';
import { whyTooLong } from '../../work/run/draft.js';
import { driftOf } from '../../work/run/drift.js';
import { type Commands, commandsOf, withInstalledTools } from '../../work/run/gates-and-setup.js';
import type { OnBase, TriedPlan } from '../../work/run/trial.js';

/** Exactly what a run of this plan would run, enforce and defer. */
export interface PlanCheck extends Pick<Plan, 'id' | 'title' | 'format' | 'runsAfter' | 'problems'> {
  path: string;
  /** The other files of a plan that is a folder. */
  documents: string[];
  /** What `--parts` would run. */
  parts: (Pick<PlanCheck, 'id' | 'title' | 'gates'> & { isDone: boolean })[];
  lane: string;
  dependsOn: string[];
  scope: { in: string[]; out: string[] };
  setup: string[];
  environment: Environment;
  gates: {
    command: string;
    cwd?: string;
    expects: string;
    line: number | null;
    declared: boolean;
    onBase?: 'passed' | 'failed';
  }[];
  /** The plan's own gates, as a block that would declare them. */
  pinned: string;
  deferred: string[];
  deferrals: Deferred[];
  covered: Covered[];
}

export interface CheckInputs {
  backlog: Backlog;
  settings: Settings;
  env: Env;
  /** Null outside a repository, where nothing can be said of drift, paths or setup. */
  repository: { changedSince: Map<string, string[]>; files: CommitFiles; pathEndings: Set<string> } | null;
  /** Where a proposed plan falls short of its contract. */
  lintProposed: (text: string) => Problem[];
  /** With `--run`. Text is why a run would stop. */
  tryOnBase?: (plan: Plan, commands: Commands) => Promise<TriedPlan | string>;
}

/** Authors shorten paths, so every run of whole segments of a path counts as a name for something that exists. */
export function pathEndings(paths: Iterable<string>): Set<string> {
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

export async function checkPlans(files: PlanFile[], inputs: CheckInputs): Promise<PlanCheck[]> {
  const needs = dependencyGraph(inputs.backlog, files);
  const cycles = cyclesIn(needs);
  const secrets = secretValues({ env: inputs.env, root: inputs.backlog.root });
  const checks: PlanCheck[] = [];
  for (const file of files)
    checks.push(await checkPlan(file, needs.get(file.path) ?? [], cycles.get(file.path), inputs));
  return withoutSecrets(checks, secrets);
}

async function checkPlan(
  file: PlanFile,
  needed: PlanFile[],
  cycle: string[] | undefined,
  inputs: CheckInputs,
): Promise<PlanCheck> {
  const { backlog, settings, repository, tryOnBase } = inputs;
  const { path } = file;
  const plan = withInstalledTools(file.plan, inputs.env);
  const lane = plan.lane ?? 'standard';
  const commands = await commandsOf(plan, settings, repository?.files ?? null);
  // A finished plan has drifted by its own work, and will not be run.
  const isOpen = !['DONE', 'REJECTED'].includes(String(backlog.rowOf(path)?.status));
  const tooLong = whyTooLong(file);
  const problems: Problem[] = [
    ...problemsOf(plan, settings.gates),
    ...(tooLong ? [error(tooLong)] : []),
    ...(cycle ? [error(`Its dependencies form a cycle: ${cycle.join(' → ')}. Remove one of them.`)] : []),
    ...(laneOf(lane) ? [] : [warning(`The lane "${lane}" is unknown. Use economy, standard or deep, or pass --lane.`)]),
    ...(plan.format === 'proposed' ? inputs.lintProposed(file.text) : []),
    ...missingDependencies(backlog, file),
    ...(isOpen ? repositoryProblems(file, needed, inputs) : []),
    ...(isOpen && commands.noSetup ? [(tryOnBase ? error : warning)(commands.noSetup)] : []),
  ];

  const canRun = isOpen && problems.every(({ severity }) => severity !== 'error');
  const tried = canRun ? await tryOnBase?.(plan, commands) : undefined;
  if (typeof tried === 'string') problems.push(error(tried));
  const { gates = commands.gates, onBase = [], deferred = [], warnings = [] } = typeof tried === 'object' ? tried : {};
  const deferrals = [...plan.deferred, ...deferred];
  return {
    ...{ path, id: plan.id, title: plan.title, format: plan.format, lane },
    dependsOn: backlog.ordering(file).dependsOn,
    runsAfter: plan.runsAfter,
    scope: { in: plan.scope.in, out: plan.scope.out },
    setup: commands.setup,
    environment: plan.environment,
    documents: file.documents?.map((one) => one.path) ?? [],
    parts: await checkParts(file, inputs),
    gates: describeGates(gates, onBase),
    pinned: gatesBlock(gates.filter(({ line }) => line !== null)),
    deferred: deferrals.map(({ text }) => text),
    deferrals,
    covered: plan.covered,
    problems: [...problems, ...warnings.map((message) => warning(message))],
  };
}

async function checkParts({ plan, text }: PlanFile, inputs: CheckInputs): Promise<PlanCheck['parts']> {
  const { settings, repository, env } = inputs;
  const parts = (plan.parts ?? []).map((_, at) => withInstalledTools(partOfPlan(plan, text, at + 1), env));
  return Promise.all(
    parts.map(async (part) => {
      const { gates } = await commandsOf(part, settings, repository?.files ?? null);
      return { id: part.id, title: part.title, gates: describeGates(gates), isDone: isAllTicked(part) };
    }),
  );
}

function describeGates(gates: Gate[], onBase: OnBase[] = []): PlanCheck['gates'] {
  return gates.map(({ command, cwd, expect, line, declared = false }, at) => ({
    ...{ command, cwd, expects: describeExpectation(expect), line, declared },
    onBase: onBase[at] && (onBase[at].passed ? 'passed' : 'failed'),
  }));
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

function repositoryProblems({ plan }: PlanFile, needed: PlanFile[], { backlog, repository }: CheckInputs): Problem[] {
  if (!repository) return [];
  const isThere = (cited: string): boolean =>
    repository.pathEndings.has(cited.replace(/\/$/, '')) ||
    existsSync(join(backlog.root, cited)) ||
    needed.some((other) => inScope(other.plan, cited));
  return [
    ...driftOf(plan, repository.changedSince).map((message) => warning(message)),
    ...plan.citedPaths
      .filter((cited) => !isThere(cited.path))
      .map((cited) => warning(`It cites ${cited.path}, which does not exist.`, cited.line)),
  ];
}

function error(message: string): Problem {
  return { severity: 'error', line: null, message };
}

function warning(message: string, line: number | null = null): Problem {
  return { severity: 'warning', line, message };
}
