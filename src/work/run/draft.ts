import { dirname, isAbsolute, join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { countOf, listOf } from '../../base/text/plain.js';
import type { Project } from '../../engine/project.js';
import { grantedRoot } from '../../engine/sandbox/request.js';
import { commandFor } from '../../model/moves.js';
import { LANES, laneNameOf, laneOf, type OwnerOptions } from '../../model/options.js';
import { NO_PLAN_FILE } from '../../model/status/run.js';
import { planIdOf } from '../../plan/ids.js';
import { wholePathOf } from '../../plan/part-path.js';
import { isPlanIndex } from '../../plan/paths.js';
import { problemsOf } from '../../plan/read.js';
import { inScope } from '../../plan/scope.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import { indexFileIn } from '../../system/backlog/index-file.js';
import { commandsOf, withInstalledTools } from './gates-and-setup.js';
import type { PlanSpec } from './spec.js';

/** Codex takes a prompt of 2^20 characters. A reviewer's also holds the diff, the guidance and the gates' output. */
const MAX_PLAN_CHARACTERS = 600_000;

export function whyTooLong({ text, documents = [], plan }: PlanFile): string | null {
  const length = documents.reduce((sum, one) => sum + one.text.length, text.length + (plan.partOf?.text.length ?? 0));
  if (length <= MAX_PLAN_CHARACTERS) return null;
  const limit = MAX_PLAN_CHARACTERS.toLocaleString('en-US');
  return `It has ${countOf(length, 'character')}, and an agent's prompt has room for ${limit}. Split it, or move its data to other files.`;
}

/** For another tool's plan that says that it is done. */
export function refuseIfDone({ backlog }: Project, { path, plan }: PlanFile, { again }: OwnerOptions): void {
  if (again || !plan.tasks || !backlog.rowOf(path)) return;
  const why = plan.format === 'gsd' ? 'its summary is written' : 'all its boxes are ticked';
  throw new Refusal('refused', `Plan ${plan.id} is done: ${why}. To run it anyway, add --again.`);
}

/** Checks that a plan can be run as asked, and resolves what it will run. It changes nothing. */
export async function draftRun(project: Project, file: PlanFile, options: OwnerOptions): Promise<PlanSpec> {
  const { path } = file;
  const plan = withInstalledTools(file.plan, project.repository.env);
  const name = path === NO_PLAN_FILE ? 'The task' : path;
  const { settings } = project.spec;
  const error = plan.problems.find(({ severity }) => severity === 'error');
  if (error) throw new Refusal('bad_plan', `${name}${error.line ? `:${error.line}` : ''}: ${error.message}`);

  const tooLong = whyTooLong(file);
  if (tooLong) throw new Refusal('bad_plan', `${name}: ${tooLong}`);

  await refuseIfDamaged(project, file);

  const laneName = laneNameOf({ request: options, plan });
  const lane = laneOf(laneName);
  if (!lane)
    throw new Refusal('bad_plan', `${name} names the lane "${laneName}". Use ${LANES.join(', ')}, or pass --lane.`);

  const { gates, setup, noSetup } = await commandsOf(plan, settings, project.files, options.setup);
  if (options.unattended && !gates.length) {
    const fix = 'Add a done criterion such as "`npm test` exits 0", or "gates" to improve.json';
    throw new Refusal('no_gates', `${name} has no gate, so --unattended cannot check its work. ${fix}.`);
  }
  if (noSetup) throw new Refusal('no_setup', `${name}: ${noSetup}`);
  for (const grant of options.grants ?? []) grantedRoot(project.repository.root, grant);

  const dirty = project.uncommitted.filter((changed) => inScope(plan, changed) && changed !== path);
  const warnings = [
    ...problemsOf(plan, settings.gates).map(({ line, message }) => `${line ? `Line ${line}: ` : ''}${message}`),
    ...(gates.length || path !== NO_PLAN_FILE
      ? []
      : ['No gate will run. To have tests run, set "gates" in improve.json.']),
    ...(dirty.length ? [`The run starts from a commit, without your uncommitted edits to ${listOf(dirty)}.`] : []),
    ...project.filters.map(
      (name) => `The git filter "${name}" is not run, since it could run an agent's code unsandboxed.`,
    ),
  ];
  return {
    ...project.spec,
    ...file,
    plan,
    command: 'execute',
    request: { ...project.spec.request, ...options },
    origin: project.spec.base,
    launcher: plan.environment.launcher,
    executor: settings.lanes[lane],
    setup,
    gates,
    grants: options.grants ?? [],
    policy: {
      hold: !!options.hold,
      unattended: !!options.unattended,
      scrutinize: options.scrutinize ?? settings.scrutinize,
      holdUnproven: settings.proof === 'require',
    },
    ...(plan.tasks ? await listKeepingOf(project, file) : { leftOut: bookkeepingOf(project, file) }),
    indexCell: project.backlog.rowOf(path)?.cell ?? null,
    warnings: warnings.slice(0, 20).map((warning) => safeText(project.repository, warning, 500)),
  };
}

/** A run that cannot be read may have paid for this very plan. */
async function refuseIfDamaged({ damaged, repository }: Project, { hash }: PlanFile): Promise<void> {
  for (const record of await damaged()) {
    const spec = record.specIfWhole<PlanSpec>();
    if (spec?.hash !== hash || spec.repository.root !== repository.root) continue;
    const fix = `To rebuild it, run: ${commandFor('status', record.id)}\nIf that fails, restore it, or remove its folder.`;
    throw new Refusal('damaged_record', `${record.path('status.json')}, of a run of this plan, is damaged. ${fix}`);
  }
}

/** The plan and its index are written in the user's checkout, where git would refuse to merge an edit of either. */
function bookkeepingOf({ backlog }: Project, { path, plan }: PlanFile): string[] {
  if (path === NO_PLAN_FILE || isAbsolute(path)) return [];
  const index = planIdOf(path) ? indexFileIn(join(backlog.root, dirname(path))) : null;
  const indexPath = index ? backlog.nameOf(index) : join(dirname(path), 'README.md');
  // Beside a plan that lies elsewhere, a README is an ordinary file.
  const isIndex = isPlanIndex(indexPath) || !!backlog.rowOf(path);
  const files = [path, ...(isIndex && !isAbsolute(indexPath) ? [indexPath] : [])];
  const isTheWork = plan.scope.in.length > 0 && plan.scope.in.every((entry) => files.includes(entry));
  return isTheWork ? [] : files;
}

/** Ticks land with the change, unless the user's checkout has a version of the list that git would not overwrite. */
async function listKeepingOf(
  { files, uncommitted }: Project,
  { path, plan, documents = [] }: PlanFile,
): Promise<Pick<PlanSpec, 'leftOut' | 'tickedList'>> {
  const list = wholePathOf(path);
  if (isAbsolute(list)) return { leftOut: [] };
  const committed = await files.paths();
  const isTicked = !!plan.tasks?.length && committed.has(list) && !uncommitted.includes(list);
  const onlyTheUsers = documents.map((one) => one.path).filter((one) => !committed.has(one));
  return isTicked ? { leftOut: onlyTheUsers, tickedList: list } : { leftOut: [list, ...onlyTheUsers] };
}
