import { Refusal } from '../base/errors.js';
import { isInside, realPathOrNull } from '../base/files.js';
import { once } from '../base/once.js';
import type { Env } from '../base/programs.js';
import type { AgentChoice } from '../model/agent-choice.js';
import { laterChoice } from '../model/agent-choice.js';
import { locateTools } from '../system/agents/index.js';
import { Backlog } from '../system/backlog/folder.js';
import { CommitFiles } from '../system/git/commit-files.js';
import { checkFilters } from '../system/git/filters.js';
import { openRepository, pathsOf, type Repository, requireCommit, uncommittedPaths } from '../system/git/repository.js';
import { withLock } from '../system/process/lock.js';
import type { Home } from '../system/store/home.js';
import { type RunRecord, readRecords } from '../system/store/records.js';
import { choiceOf, resolveSettings } from '../system/store/settings.js';
import type { Spec } from './context.js';
import { followMovedRepository } from './moved-repository.js';
import { ownCommitFor } from './own-commit.js';

/** Where work is admitted: one repository as its caller sees it now. Opening it refuses what would fail any run. */
export interface Project {
  home: Home;
  repository: Repository;
  backlog: Backlog;
  spec: Spec;
  /** Those of the base. */
  files: CommitFiles;
  uncommitted: string[];
  /** Git filters that the base asks for and Improve does not run. */
  filters: string[];
  /** The home's records whose status cannot be read. */
  damaged: () => Promise<RunRecord[]>;
}

/** Who asks for work: a command, a schedule, or the worker for a start through Temporal. */
export interface Requester {
  home: Home;
  env: Env;
  choice?: AgentChoice;
}

/** A base that came through Temporal is not `isNamed` by the user. */
export async function openProject(
  { home, env, choice }: Requester,
  path: string,
  baseRef?: string,
  { isNamed = true } = {},
): Promise<Project> {
  const repository = await openRepository(path, env);
  await followMovedRepository(home, repository);
  const settings = resolveSettings(repository.root, env, choice);
  const committed = requireCommit(repository, baseRef);
  const [base, ownCommit, uncommitted, filters] = await Promise.all([
    committed,
    committed.then((commit) => (baseRef ? ownCommitFor(repository, commit, { isNamed }) : commit)),
    uncommittedPaths(repository),
    committed.then((commit) => checkFilters(repository, commit)),
  ]);
  const tools = locateTools(repository.env);
  const checkouts = home.worktreesElsewhere(repository.root, settings.worktrees, env);
  if (checkouts && settings.worktrees && isInside(repository.root, checkouts))
    throw new Refusal(
      'bad_input',
      `"worktrees" in improve.json is inside ${repository.root}. Name a folder outside it.`,
    );
  const spec = {
    repository: pathsOf(repository),
    base,
    ownCommit,
    request: choiceOf(env, choice),
    settings,
    ...tools,
    launcher: ['env'],
    checkouts,
  };
  return {
    home,
    repository,
    backlog: new Backlog(repository.root, settings.plans),
    spec,
    files: new CommitFiles(repository, base),
    uncommitted,
    filters,
    damaged: once(async () => readRecords(home).damaged),
  };
}

/** For input from Temporal: reaching its port must not be a way to run commands in any folder. */
export function requireRegistered(home: Home, path: string): string {
  const root = realPathOrNull(path);
  if (root && home.isRegistered(root)) return root;
  throw new Refusal('not_registered', `${path} is not a repository that this worker serves. Run "improve up" in it.`);
}

/** Looking for the same work and recording new work are one step, so that two starts at once cannot both pay. */
export function withAdmissionLock<T>(
  { home, repository }: Pick<Project, 'home' | 'repository'>,
  admit: () => Promise<T> | T,
): Promise<T> {
  return withLock(home.lock('admission', repository.root), admit);
}

/** The same requester, for more of some earlier work: its choice of agents holds unless they have made another. */
export function continuing({ home, env, choice }: Requester, earlier: Spec): Requester {
  return { home, env, choice: laterChoice(earlier.request, choiceOf(env, choice)) };
}
