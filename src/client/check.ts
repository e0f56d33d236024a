import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../base/errors.js';
import { validate } from '../base/validate.js';
import type { Attempt } from '../engine/context.js';
import { openProject } from '../engine/project.js';
import { type CheckInputs, checkPlans, type PlanCheck, pathEndings } from '../features/check/check.js';
import { tryOnBase } from '../features/check/try.js';
import { lintProposedPlan } from '../features/refine/proposed/lint.js';
import { Backlog, type PlanFile } from '../system/backlog/folder.js';
import { isPlanFolder } from '../system/backlog/plan-folders.js';
import { CommitFiles } from '../system/git/commit-files.js';
import { changedSince } from '../system/git/diff.js';
import { findCommit, findRepository, type Repository } from '../system/git/repository.js';
import { resolveSettings } from '../system/store/settings.js';
import type { Caller } from './caller.js';

const checkOptions = z.strictObject({
  /** Also do a run's setup and trial on HEAD, in the sandbox. */
  run: z.boolean().optional(),
});

export type CheckOptions = z.input<typeof checkOptions>;

/** Reads plans, or folders of them, or all the repository's. It needs no model, server or even repository. */
export async function check(
  caller: Caller,
  plans: string[] = [],
  options: CheckOptions = {},
  attempt: Attempt = {},
): Promise<PlanCheck[]> {
  const { cwd, env } = caller;
  const project = validate(checkOptions, options, 'check').run ? await openProject(caller, cwd) : null;
  const repository = await findRepository(cwd, env);
  const settings = resolveSettings(repository?.root ?? cwd, env);
  const backlog = new Backlog(repository?.root ?? cwd, settings.plans);
  const filesOf = (reference: string): string[] =>
    !/^\d+$/.test(reference) &&
    statSync(resolve(cwd, reference), { throwIfNoEntry: false })?.isDirectory() &&
    !isPlanFolder(resolve(cwd, reference))
      ? new Backlog(backlog.root, resolve(cwd, reference)).files()
      : [backlog.locate(reference, cwd)];

  const files = (plans.length ? plans.flatMap(filesOf) : backlog.files()).map((file) => backlog.read(file));
  if (!files.length && plans.length)
    throw new Refusal(
      'no_such_plan',
      `There is no plan in ${plans.join(' or ')}. Name a file, or a folder with tasks.md.`,
    );
  return checkPlans(files, {
    backlog,
    settings,
    env,
    lintProposed: lintProposedPlan,
    repository: repository && (await factsOf(repository, files)),
    ...(project && { tryOnBase: (plan, commands) => tryOnBase(project, plan, commands, attempt) }),
  });
}

async function factsOf(repository: Repository, files: PlanFile[]): Promise<CheckInputs['repository']> {
  const head = await findCommit(repository, 'HEAD');
  if (!head) return null;
  const commits = files.flatMap(({ plan }) => plan.plannedAt ?? []);
  const ofHead = new CommitFiles(repository, head);
  const [changed, paths] = await Promise.all([changedSince(repository, commits, head), ofHead.paths()]);
  return { changedSince: changed, files: ofHead, pathEndings: pathEndings(paths) };
}
