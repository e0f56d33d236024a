import { basename } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import { safeText } from '../../base/safe-text.js';
import { listOf } from '../../base/text/plain.js';
import type { Project } from '../../engine/project.js';
import { grantedRoot } from '../../engine/sandbox/request.js';
import { parseAuditArguments } from '../../model/audit-arguments.js';
import { type OwnerOptions, tokenBudget } from '../../model/options.js';
import { newStatus } from '../../model/status/common.js';
import type { PlanningStatus } from '../../model/status/planning.js';
import type { PlanningKind } from '../../model/status/words.js';
import { uninstalledFor } from '../../system/backlog/lockfiles.js';
import { changedPaths } from '../../system/git/diff.js';
import { defaultBranch, hasIdentity, mergeBase } from '../../system/git/history.js';
import { requireIssueTracker } from '../../system/github/issues.js';
import { RunRecord } from '../../system/store/records.js';
import { missingSetup } from '../../work/run/gates-and-setup.js';
import { plansFolder } from './folder.js';
import type { PlanningSpec } from './spec.js';
import { type Assignment, keepAssignment } from './writing/assignment.js';

export const planningOptions = z
  .strictObject({
    unattended: z.boolean(),
    budget: tokenBudget,
    /** Minutes that the choice of findings waits for a person. Without any, nobody is asked anything. */
    wait: z.number().min(0).max(43_200),
    choose: z.enum(['top', 'all', 'none']),
    issues: z.boolean(),
  })
  .partial();

export type PlanningOptions = z.infer<typeof planningOptions>;

/** What is asked of the planning agents, checked and ready to be recorded. */
export interface Work extends Partial<Pick<PlanningSpec, 'audit' | 'capped' | 'execution'>> {
  kind: PlanningKind;
  title: string;
  /** The plans to write or review, if they are known from the start. */
  assignments?: Assignment[];
  warnings?: string[];
  /** The work whose planner it answers. */
  follows?: string;
}

/** An audit; with `execution`, the whole loop. */
export async function auditWork(project: Project, words: string[], execution: OwnerOptions | null): Promise<Work> {
  const audit = parseAuditArguments(words);
  const since = audit.branch ? await branchPoint(project) : null;
  if (execution) await requireExecutable(project, execution);
  const what = `${basename(project.repository.root)}${words.length ? ` (${words.join(' ')})` : ''}`;
  return {
    kind: execution ? 'audit-run' : 'audit',
    title: `${execution ? 'Audit and improve' : 'Audit of'} ${what}`,
    audit: { ...audit, since },
    execution,
  };
}

/** Refuses what cannot be done, or else makes the workflow's record. */
export async function admitWork(
  project: Project,
  id: string,
  work: Work,
  options: PlanningOptions,
): Promise<PlanningStatus> {
  const { home, repository, uncommitted } = project;
  const { kind, audit = null, capped = null, execution = null, assignments = [] } = work;
  const { unattended = false, issues = false, choose = null, budget = null, wait = 0 } = options;
  if (unattended && wait)
    throw new Refusal('bad_input', '--unattended asks nobody, so it excludes --wait and --ask. Drop one.');
  const spec: PlanningSpec = {
    ...project.spec,
    policy: { unattended, issues, choose, waitMinutes: wait },
    folder: plansFolder(project.backlog),
    needsSetup:
      project.spec.settings.setup || execution?.setup
        ? null
        : ((await uninstalledFor(project.files))?.lockfile ?? null),
    audit,
    capped,
    execution,
    request: { ...project.spec.request, ...execution },
  };
  if (issues) await requireIssueTracker(repository);

  const edited = uncommitted.filter((path) => !path.startsWith(`${spec.folder}/`));
  const unseen = `The planner reads commit ${spec.base.slice(0, 7)}, without your uncommitted edits to ${listOf(edited)}.`;
  const warnings = [...(work.warnings ?? []), ...(edited.length ? [safeText(repository, unseen)] : [])];
  const title = safeText(repository, work.title, 120);
  const record = new RunRecord(home, id);
  const status: PlanningStatus = {
    ...newStatus({ kind, id, title, repository: repository.root, host: home.host(), budget, warnings }),
    base: spec.base,
    audit: null,
    choice: null,
    plans: assignments.map((assignment) => keepAssignment({ record }, assignment)),
    batch: null,
    follows: work.follows,
  };
  if (work.follows) record.succeed(new RunRecord(home, work.follows));
  record.create(status, spec, repository.env);
  return status;
}

async function branchPoint({ repository, spec }: Project): Promise<string> {
  const fix = 'Name it with "git remote set-head origin BRANCH", or audit without "branch".';
  const trunk = await defaultBranch(repository);
  if (!trunk) throw new Refusal('no_default_branch', `The default branch is not known. ${fix}`);
  const since = await mergeBase(repository, trunk.commit, spec.base);
  if (!since) {
    const cause = `HEAD shares no history with ${trunk.name}.`;
    throw new Refusal('no_default_branch', `${cause} If the clone is shallow, run: git fetch --unshallow`);
  }
  if ((await changedPaths(repository, since, spec.base)).length) return since;
  throw new Refusal(
    'nothing_to_audit',
    `HEAD changes nothing since ${trunk.name}. Commit on a branch first, or audit without "branch".`,
  );
}

export async function requireExecutable({ repository, spec, files }: Project, options: OwnerOptions): Promise<void> {
  const missing = options.setup || spec.settings.setup ? null : missingSetup(await uninstalledFor(files));
  if (missing) throw new Refusal('no_setup', missing);
  for (const grant of options.grants ?? []) grantedRoot(repository.root, grant);
  if (await hasIdentity(repository)) return;
  throw new Refusal('no_identity', 'Git could commit no plan, since it has no author. Set user.name and user.email.');
}
