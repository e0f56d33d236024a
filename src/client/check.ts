import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Refusal } from '../base/errors.js';
import { type CheckInputs, checkPlans, type PlanCheck, pathEndings } from '../features/check/check.js';
import { Backlog, type PlanFile } from '../system/backlog/folder.js';
import { uninstalledAt } from '../system/backlog/lockfiles.js';
import { changedSince } from '../system/git/diff.js';
import { filesAt, findCommit, findRepository, type Repository } from '../system/git/repository.js';
import { resolveSettings } from '../system/store/settings.js';
import type { Caller } from './caller.js';

/** Reads plans, or folders of them, or all the repository's. It needs no model, server or even repository. */
export async function check({ cwd, env }: Caller, plans: string[] = []): Promise<PlanCheck[]> {
  const repository = await findRepository(cwd, env);
  const settings = resolveSettings(repository?.root ?? cwd, env);
  const backlog = new Backlog(repository?.root ?? cwd, settings.plans);
  const filesOf = (reference: string): string[] =>
    !/^\d+$/.test(reference) && statSync(resolve(cwd, reference), { throwIfNoEntry: false })?.isDirectory()
      ? new Backlog(backlog.root, resolve(cwd, reference)).files()
      : [backlog.locate(reference, cwd)];

  const files = (plans.length ? plans.flatMap(filesOf) : backlog.files()).map((file) => backlog.read(file));
  if (!files.length && plans.length)
    throw new Refusal('no_such_plan', `There is no numbered plan in ${plans.join(' or ')}. Name a file.`);
  return checkPlans(files, { backlog, settings, env, repository: repository && (await factsOf(repository, files)) });
}

async function factsOf(repository: Repository, files: PlanFile[]): Promise<CheckInputs['repository']> {
  const head = await findCommit(repository, 'HEAD');
  if (!head) return null;
  const commits = files.flatMap(({ plan }) => plan.plannedAt ?? []);
  const [changed, uninstalled, paths] = await Promise.all([
    changedSince(repository, commits, head),
    uninstalledAt(repository, head),
    filesAt(repository, head),
  ]);
  return { changedSince: changed, uninstalled, pathEndings: pathEndings(paths) };
}
