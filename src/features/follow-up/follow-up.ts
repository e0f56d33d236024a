// What `recheck` and `amend` share: a new run that inherits from an earlier one, and takes over its branch and worktree.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../base/errors.js';
import { readIfPresent, writeJson, writeOnce } from '../../base/files.js';
import { safeText } from '../../base/safe-text.js';
import { type Project, withAdmissionLock } from '../../engine/project.js';
import { traitsOf } from '../../model/commands.js';
import { commandFor } from '../../model/moves.js';
import type { OwnerOptions } from '../../model/options.js';
import { NO_PLAN_FILE, ROUND_NAMES, type RunStatus } from '../../model/status/run.js';
import { wholePathOf } from '../../plan/part-path.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import { type Capture, pin, pinAside } from '../../system/git/candidate.js';
import { findCommit } from '../../system/git/repository.js';
import { setRefs } from '../../system/git/worktree.js';
import { RunRecord } from '../../system/store/records.js';
import { Change } from '../../work/change/change.js';
import { createRun, newRunId } from '../../work/run/create.js';
import { draftRun } from '../../work/run/draft.js';
import { readEvidence, readReport, roundPath, saveReport } from '../../work/run/evidence.js';
import type { ExistingWork, PlanSpec } from '../../work/run/spec.js';
import { planFromText } from '../../work/run/task.js';
import { applyWaivers } from '../../work/run/waivers.js';

/** A run that may be admitted. Making one changes nothing. */
export interface FollowUp {
  project: Project;
  /** The run that has the branch and the worktree. */
  earlier: RunStatus;
  /** The run whose work it goes on with. For an amendment, that may be further back. */
  source: RunRecord;
  spec: PlanSpec & { existing: ExistingWork };
  /** What the worktree holds now. */
  found: Capture;
  sinceThen: string[];
}

/** The earlier run's plan and settings as they are now, with the flags that it was given unless there are new ones. */
export async function redraft(
  project: Project,
  before: PlanSpec,
  options: OwnerOptions,
  file = planNow(project, before),
): Promise<PlanSpec> {
  const { unattended, hold, budget } = options;
  const draft = await draftRun(project, file, {
    unattended,
    hold,
    budget,
    lane: options.lane ?? before.request.lane,
    setup: options.setup ?? before.request.setup,
    grants: [...new Set([...before.grants, ...(options.grants ?? [])])],
    scrutinize: false,
  });
  return { ...draft, ...listKeepingOf(before), trustedTrees: before.trustedTrees };
}

/** The very same work under the settings as they are now, for a run that never got past its preflight. */
export async function draftAgain(project: Project, before: PlanSpec, flags: OwnerOptions): Promise<PlanSpec> {
  const { command, existing, detachedAt, trustedTrees, policy } = before;
  const file = traitsOf(before).commits ? planNow(project, before) : before;
  const draft = await draftRun(
    project,
    { path: file.path, text: file.text, documents: file.documents, hash: file.hash, plan: file.plan },
    { ...flags, scrutinize: policy.scrutinize },
  );
  if (!existing) return draft;
  const { gates, waivers } = applyWaivers(draft.gates, existing.waivers);
  return {
    ...draft,
    ...listKeepingOf(before),
    command,
    gates,
    detachedAt,
    trustedTrees,
    policy: { ...draft.policy, isLastRound: policy.isLastRound },
    existing: { ...existing, waivers },
  };
}

/** Whether a change has the plan's ticks was settled by its first run. */
function listKeepingOf({ plan, tickedList, leftOut }: PlanSpec): Partial<PlanSpec> {
  return plan.tasks ? { tickedList, leftOut } : {};
}

export function describeChanges(before: PlanSpec, now: PlanSpec): string[] {
  const differs = (key: 'gates' | 'setup'): boolean => !isDeepStrictEqual(before.settings[key], now.settings[key]);
  return [
    before.hash !== now.hash && 'The plan was edited.',
    before.base !== now.base && `The base moved from ${before.base.slice(0, 10)} to ${now.base.slice(0, 10)}.`,
    (differs('gates') || differs('setup')) && 'The configured gates or setup changed.',
  ].filter((change) => change !== false);
}

/** The paths beyond the scope that an advisor pass has accepted, and none has refused since. */
export function acceptedPathsOf(record: RunRecord, { existing }: PlanSpec): string[] {
  const rulings = ROUND_NAMES.flatMap((round) => readEvidence(record, round, 'advisor')?.rulings ?? []);
  const accepted = new Map([
    ...(existing?.acceptedPaths ?? []).map((path) => [path, true] as const),
    ...rulings.filter(({ about }) => about === 'path').map(({ text, verdict }) => [text, verdict === 'MET'] as const),
  ]);
  return [...accepted.keys()].filter((path) => accepted.get(path));
}

/** Makes the run's record. The earlier run must have ended. */
export function admitFollowUp(
  followUp: FollowUp,
  { id, parent = null, budget }: { id?: string; parent?: string | null; budget: number | null },
): Promise<RunStatus> {
  const { project, earlier, source, spec, found, sinceThen } = followUp;
  const { home, repository } = project;
  const { tree, tip, waivers, thread } = spec.existing;
  const before = new RunRecord(home, earlier.id);
  const record = new RunRecord(home, id ?? newRunId(spec, repository));

  return withAdmissionLock(project, async () => {
    const rival = before.successor()?.id;
    if (rival || before.status()?.revision !== earlier.revision || !forestallRepair(before, earlier)) {
      const look = commandFor('status', rival ?? earlier.id);
      throw new Refusal(
        'refused',
        `${earlier.id} has just been taken over by another command. To see that, run: ${look}`,
      );
    }
    // The checkpoint may replace commits made by hand, and an amendment what the worktree holds. Neither is lost.
    await pinAside(repository, before.workName, [found.head, found.tree]);
    await pin(repository, before.workName, tree);
    const ref = `refs/heads/${before.branch}`;
    if (tip !== (await findCommit(repository, ref))) await setRefs(repository, [{ ref, id: tip }]);

    const report = readReport(source);
    if (report) saveReport(record, { ...report, replies: [] });
    if (!traitsOf(spec).hasExecutor) writeJson(roundPath(record, '1', 'candidate.json'), found);
    const paid = thread && Change.of(home, earlier).records.flatMap((one) => one.threadUsage(thread.id) ?? [])[0];
    if (paid) record.inheritThread(thread.id, paid);
    record.takeOver(before, repository.root);
    return createRun(home, record.id, spec, repository.env, {
      budget,
      parent,
      follows: earlier.id,
      earlierCheckpoint: earlier.checkpoint ?? earlier.earlierCheckpoint,
      sinceThen: sinceThen.map((change) => safeText(repository, change)),
      waivers: waivers.map((waiver) => ({ ...waiver, what: safeText(repository, waiver.what, 300) })),
    });
  });
}

/** A repair would work in the same worktree. It claims this file before it starts, so only one of the two can. */
function forestallRepair(record: RunRecord, { moves }: RunStatus): boolean {
  const [file, claim] = [record.path('repair-execution'), 'taken over'];
  return !moves.includes('repair') || writeOnce(file, claim) || String(readIfPresent(file)) === claim;
}

/** The plan as that run had it. */
export function planThen({ backlog }: Project, { path, text, documents }: PlanSpec): PlanFile {
  return path === NO_PLAN_FILE ? planFromText(text, path) : backlog.parse(Buffer.from(text), path, documents);
}

function planNow(project: Project, before: PlanSpec): PlanFile {
  const file = resolve(project.backlog.root, before.path);
  return before.path !== NO_PLAN_FILE && existsSync(wholePathOf(file))
    ? project.backlog.read(file)
    : planThen(project, before);
}
