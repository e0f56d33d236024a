import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../base/errors.js';
import { writeJson } from '../../base/files.js';
import { newId, sha256 } from '../../base/ids.js';
import { head, listOf, oneLine } from '../../base/text/plain.js';
import type { Requester } from '../../engine/project.js';
import { openProject, type Project, withAdmissionLock } from '../../engine/project.js';
import { quote, renderPrompt } from '../../engine/prompts.js';
import { traitsOf } from '../../model/commands.js';
import type { OwnerOptions } from '../../model/options.js';
import { isRun, NO_PLAN_FILE, type RunStatus } from '../../model/status/run.js';
import type { PlanFile } from '../../system/backlog/folder.js';
import { refNamed } from '../../system/git/branches.js';
import type { Capture } from '../../system/git/candidate.js';
import { defaultBranch, mergeBase, messagesBetween } from '../../system/git/history.js';
import { findCommit, openRepository, requireCommit, treeOf } from '../../system/git/repository.js';
import { listStatuses, RunRecord } from '../../system/store/records.js';
import { createRun } from '../../work/run/create.js';
import { draftRun } from '../../work/run/draft.js';
import { roundPath } from '../../work/run/evidence.js';
import type { PlanSpec } from '../../work/run/spec.js';
import { planFromText } from '../../work/run/task.js';
import { settingsToReview } from './branch-settings.js';

const MAX_MESSAGES = 16_384;

export interface BranchReview {
  project: Project;
  branch: string;
  against?: string;
  spec: PlanSpec;
  candidate: Capture;
}

/** A run that judges a person's commits against their merge base. It changes nothing. */
export async function draftBranchReview(
  caller: Requester & { cwd: string },
  { branch: named = 'HEAD', plan, ...options }: OwnerOptions & { branch?: string; plan?: string },
): Promise<BranchReview> {
  const { env, cwd } = caller;
  const repository = await openRepository(cwd, env);
  const tip = await requireCommit(repository, named);
  const branch = (await refNamed(repository, named))?.replace(/^refs\/\w+\//, '') ?? tip.slice(0, 10);
  const target = options.base
    ? { name: options.base, commit: await requireCommit(repository, options.base) }
    : await defaultBranch(repository);
  if (!target) throw new Refusal('no_base', 'No default branch is known here. Name the base with --base.');
  const [base, tree] = await Promise.all([mergeBase(repository, tip, target.commit), treeOf(repository, tip)]);
  if (!base) throw new Refusal('no_base', `${branch} and ${target.name} share no history. Name another --base.`);
  if (tree === (await treeOf(repository, base))) {
    const fix = 'Commit your work first, or name another branch or --base.';
    throw new Refusal('no_work', `${branch} has no change against ${target.name}. ${fix}`);
  }

  const project = await openProject(caller, repository.root, base);
  const { backlog, uncommitted } = project;
  const file = plan ? backlog.read(backlog.locate(plan, cwd)) : await standInPlan(project, branch, tip);
  const draft = await draftRun({ ...project, uncommitted: [] }, file, { ...options, scrutinize: false });
  const isDirty = uncommitted.length > 0 && tip === (await findCommit(repository, 'HEAD'));
  const { settings, warnings: ofSettings } = await settingsToReview(project, tip);
  const warnings = [
    ...draft.warnings,
    ...ofSettings,
    ...(isDirty ? [`Only commits are reviewed, and not your uncommitted edits to ${listOf(uncommitted)}.`] : []),
  ];
  const spec: PlanSpec = {
    ...draft,
    settings,
    warnings,
    indexCell: null,
    command: 'review',
    existing: {
      follows: null,
      tree,
      parent: base,
      tip,
      requests: [],
      waivers: [],
      acceptedPaths: [],
    },
  };
  return { project, branch, against: options.base, spec, candidate: { head: tip, tree, uncaptured: [] } };
}

/** Makes its record, or returns the review that is putting, or has put, the same question to the reviewers. */
export function admitBranchReview(review: BranchReview, budget: number | null): Promise<RunStatus> {
  const { project, branch, against, spec, candidate } = review;
  const { home, repository } = project;
  const questionOf = ({ base, existing, hash, settings }: PlanSpec): unknown => [
    base,
    existing?.tree,
    hash,
    settings.gates,
  ];
  return withAdmissionLock(project, () => {
    // A damaged spec is refused, not skipped: its run may have paid for this very review.
    const same = listStatuses(home)
      .filter(isRun)
      .filter((run) => !traitsOf(run).commits && run.repository === repository.root && run.base === spec.base)
      .filter(({ phase, outcome, cause }) => phase !== 'finished' || outcome === 'APPROVE' || cause === 'review')
      .find(({ id }) => isDeepStrictEqual(questionOf(new RunRecord(home, id).spec()), questionOf(spec)));
    if (same) return same;
    const record = new RunRecord(home, newId(`review-${branch}`));
    writeJson(roundPath(record, '1', 'candidate.json'), candidate);
    return createRun(home, record.id, spec, repository.env, {
      branch,
      against,
      worktree: '',
      budget,
    });
  });
}

/** The messages are only quoted, never read as a plan: whoever wrote them does not get to name gates or a launcher. */
async function standInPlan({ repository, spec }: Project, branch: string, tip: string): Promise<PlanFile> {
  const messages = quote('messages', head(await messagesBetween(repository, spec.base, tip), MAX_MESSAGES));
  const text = renderPrompt('branch-without-plan', { messages });
  const { plan } = planFromText('# Review', NO_PLAN_FILE);
  const title = `Review of ${oneLine(branch)}`;
  return { path: NO_PLAN_FILE, text, hash: sha256(text), plan: { ...plan, id: 'review', title } };
}
