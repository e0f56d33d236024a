import { Refusal } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import type { Project } from '../../engine/project.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import type { Entry } from '../../model/status/batch.js';
import { MAX_BATCH_PLANS } from '../../model/status/batch.js';
import type { RunStatus } from '../../model/status/run.js';
import { NO_USAGE } from '../../model/usage.js';
import { findCycle } from '../../plan/order.js';
import { scopesOverlap } from '../../plan/scope.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import { Changes } from '../../work/change/changes.js';
import { resolveDependencies, startFor } from '../../work/change/dependencies.js';
import { isGone } from '../../work/change/removal.js';
import { Target } from '../../work/change/target.js';
import { newRunId } from '../../work/run/create.js';
import { draftRun, refuseIfDone } from '../../work/run/draft.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { arrange, type Unplaced } from './arrange.js';
import { briefOf } from './watch.js';

/** What a batch keeps on disk for a plan until its turn comes. */
export interface Draft {
  spec: PlanSpec;
  /** Commits that its base must contain, apart from those that the batch itself will make. */
  tips: string[];
  overrulesScrutiny?: boolean;
}

export interface Survey {
  entries: Entry[];
  drafts: (Draft | null)[];
  warnings: string[];
}

export interface Selection {
  /** Files; none means every TODO plan. */
  files: string[];
  /** With nobody there to fix it, a fault skips its plan instead of refusing the batch. */
  scheduled?: boolean;
}

interface Member extends Unplaced<string> {
  file: PlanFile;
  draft: Draft | null;
  known: Partial<Entry>;
}

/** Decides what a batch will run, in which order, and what it will not pay for again. It changes nothing. */
export async function surveyBatch(project: Project, selection: Selection, options: OwnerOptions): Promise<Survey> {
  const named = selection.files.length ? selection.files : openFiles(project, selection);
  const paths = [...new Set(options.parts ? named.flatMap((path) => openPartsOf(project, path, options)) : named)];
  if (paths.length > MAX_BATCH_PLANS) {
    throw new Refusal(
      'too_many_plans',
      `A batch holds at most ${MAX_BATCH_PLANS} plans, not ${paths.length}. Name fewer.`,
    );
  }
  const files = new Map(paths.map((path) => project.backlog.read(path)).map((file) => [file.path, file]));
  const changes = Changes.in(project.home, project.repository.root);
  const target = new Target(changes, project.repository, project.spec.base);
  await target.preload([...files.keys()].flatMap((path) => changes.standingFor(path) ?? []));
  const overrulesScrutiny = selection.files.length > 0 && !(options.scrutinize ?? project.spec.settings.scrutinize);
  const members = new Map<string, Member>();
  const refusals: Refusal[] = [];
  const refuse = (file: PlanFile, refusal: unknown): void => {
    if (!(refusal instanceof Refusal)) throw refusal;
    const isLocal = !selection.files.length && refusal.code !== 'bad_dependencies';
    if (!isLocal && !selection.scheduled) throw refusal;
    refusals.push(refusal);
    members.set(file.path, notRun(file, { state: 'skipped', reason: 'refused' }));
  };

  for (const file of files.values()) {
    const earlier = options.again ? undefined : changes.runOfText(file.hash, { overrulesScrutiny });
    try {
      members.set(
        file.path,
        earlier ? await alreadyRun(project, file, earlier, target) : await toRun(project, file, files, target, options),
      );
    } catch (error) {
      refuse(file, error);
    }
  }
  for (let cycle = cycleIn(members); cycle; cycle = cycleIn(members)) {
    const names = cycle.map(({ path }) => path).join(' → ');
    const refusal = new Refusal(
      'bad_dependencies',
      `These plans depend on each other in a cycle: ${names}. Remove one dependency.`,
    );
    for (const file of cycle) refuse(file, refusal);
  }
  if (refusals[0] && refusals.length === files.size && !selection.scheduled) throw refusals[0];

  const overlap = (a: string, b: string): boolean => {
    const [first, second] = [files.get(a), files.get(b)];
    return !!first && !!second && scopesOverlap(first.plan.scope, second.plan.scope);
  };
  const placed = arrange([...members.values()], overlap).flatMap(({ key, ...edges }) => {
    const member = members.get(key);
    return member
      ? [
          {
            entry: { ...newEntry(project, member.file), ...edges, ...member.known },
            draft: member.draft && { ...member.draft, overrulesScrutiny },
          },
        ]
      : [];
  });
  const warnings = [
    ...[...new Set(refusals)].map(({ message }) => `Skipped: ${message}`),
    ...(selection.files.length ? [] : [...editedSinceBlocked(project, changes.runs), ...project.backlog.passedOver()]),
  ]
    .slice(0, 20)
    .map((warning) => safeText(project.repository, warning));
  return { entries: placed.map(({ entry }) => entry), drafts: placed.map(({ draft }) => draft), warnings };
}

/** A night also tries those again that only preflight has blocked, since that cost no token. */
function openFiles({ backlog }: Project, { scheduled }: Selection): string[] {
  const todo = new Set(backlog.todoFiles());
  const isUntried = (file: string): boolean => backlog.rowOf(file)?.cell === 'BLOCKED (environment preflight failed)';
  return backlog.files().filter((file) => todo.has(file) || (scheduled && isUntried(file)));
}

/** If every part is ticked, the plan's own path says so. */
function openPartsOf({ backlog }: Project, path: string, { again }: OwnerOptions): string[] {
  const open = backlog.partsOf(path).filter((part) => again || !backlog.rowOf(part));
  return open.length ? open : [path];
}

/** A plan whose exact text has a run: the batch waits for that run, or takes its result. */
async function alreadyRun({ backlog }: Project, file: PlanFile, run: RunStatus, target: Target): Promise<Member> {
  if (run.phase !== 'finished') return notRun(file, briefOf(run));
  const standing = target.changes.standingForFile(backlog, file);
  if (!standing) return notRun(file, { run: run.id, state: 'skipped', reason: 'already_attempted' });
  if (await isGone(target, standing))
    return notRun(file, { run: standing.run.id, state: 'skipped', reason: 'checkpoint_gone' });
  const start = await startFor(target, standing, backlog.rowOf(file.path));
  return notRun(file, {
    run: standing.run.id,
    state: 'skipped',
    reason: 'already_checkpointed',
    checkpoint: standing.commit,
    tip: 'tip' in start ? start.tip : null,
  });
}

async function toRun(
  project: Project,
  file: PlanFile,
  batch: Map<string, PlanFile>,
  target: Target,
  options: OwnerOptions,
): Promise<Member> {
  const { backlog } = project;
  refuseIfDone(project, file, options);
  const spec = await draftRun(project, file, options);
  const { dependsOn, priority } = backlog.ordering(file);
  const inBatch = (id: string): string[] =>
    backlog
      .neighbour(file, id)
      .files.map((path) => backlog.nameOf(path))
      .filter((path) => batch.has(path));

  const outside = options.base ? [] : dependsOn.filter((id) => !inBatch(id).length);
  const unknown = outside.find((id) => !backlog.neighbour(file, id).files.length && !backlog.neighbour(file, id).row);
  if (unknown) {
    throw new Refusal(
      'bad_dependencies',
      `${file.path} depends on plan ${unknown}, which does not exist. Correct its "Depends on".`,
    );
  }
  const { tips, unmet } = await resolveDependencies(target, backlog, file, outside);
  if (unmet.length) return notRun(file, { state: 'skipped', reason: 'dependency_not_approved' });
  return {
    key: file.path,
    file,
    priority,
    needs: dependsOn.flatMap(inBatch),
    follows: file.plan.runsAfter.flatMap(inBatch),
    willRun: true,
    draft: { spec, tips: dependsOn.length && !options.base ? tips : [spec.base] },
    known: {},
  };
}

/** Whoever edits a blocked plan expects it to run again, and only its row keeps it from that. */
function editedSinceBlocked({ backlog }: Project, runs: RunStatus[]): string[] {
  const blocked = backlog.files().filter((path) => backlog.rowOf(path)?.status === 'BLOCKED');
  return blocked
    .map((path) => backlog.read(path))
    .filter(
      ({ path, hash }) => runs.some(({ plan }) => plan.path === path) && !runs.some(({ plan }) => plan.hash === hash),
    )
    .map(
      ({ path }) =>
        `Not run: ${path} was edited after the run that blocked it, and is still BLOCKED in the index. Set it to TODO, or run: ${commandFor('execute', path)}`,
    );
}

function notRun(file: PlanFile, known: Partial<Entry>): Member {
  return { key: file.path, file, priority: null, needs: [], follows: [], willRun: false, draft: null, known };
}

function cycleIn(members: Map<string, Member>): PlanFile[] | null {
  const all = [...members.values()];
  const position = new Map(all.map(({ key }, index) => [key, String(index)]));
  const graph = all.map(({ needs }, index) => ({
    id: String(index),
    dependsOn: needs.flatMap((key) => position.get(key) ?? []),
  }));
  return findCycle(graph)?.flatMap((id) => all[Number(id)]?.file ?? []) ?? null;
}

function newEntry(project: Project, file: PlanFile): Omit<Entry, 'needs' | 'stacksOn' | 'follows'> {
  const { path, plan } = file;
  return {
    plan: { id: plan.id, title: safeText(project.repository, plan.title, 100), path },
    run: newRunId(file, project.repository),
    own: false,
    state: 'pending',
    reason: null,
    checkpoint: null,
    tip: null,
    outage: null,
    usage: NO_USAGE,
    budget: null,
  };
}
