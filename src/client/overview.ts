import { Refusal } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { safeName } from '../base/ids.js';
import { once } from '../base/once.js';
import { isDelivered, isLanding } from '../model/status/landing.js';
import type { RunStatus } from '../model/status/run.js';
import type { IndexRow } from '../system/backlog/index-file.js';
import { listRefs } from '../system/git/branches.js';
import { findCommit, findRepository, type Repository } from '../system/git/repository.js';
import { RunRecord } from '../system/store/records.js';
import { hasCheckpoint } from '../work/change/change.js';
import { Changes } from '../work/change/changes.js';
import { isHeldBack } from '../work/change/held-back.js';
import { Target } from '../work/change/target.js';
import type { Caller } from './caller.js';
import { currentRepository } from './ids.js';
import { list, type View } from './status.js';

/** Of runs whose branch has been cleaned away, git is asked about this many. */
const MAX_CLEANED = 10;

/** A repository's work by what it asks of its owner, newest first. */
export interface Overview {
  /** Null outside one. Then only open work is grouped, of all repositories. */
  repository: string | null;
  needsYou: View[];
  working: View[];
  readyToLand: View[];
  /** Runs whose pull request was open when it was last seen. */
  pullRequests: View[];
  landed: View[];
  /** Work that was landed and has been taken out again, while its branch is kept. */
  reverted: View[];
  /** What later work replaced, what was cancelled or cleaned away, and other repositories' work. */
  rest: View[];
  /** Status files that cannot be read, nor rebuilt at the moment. */
  damaged: string[];
}

type Group = Exclude<keyof Overview, 'repository' | 'damaged'>;

/** Needs no server. */
export async function overview(caller: Caller): Promise<Overview> {
  const views = await list(caller);
  const root = await currentRepository(caller, views);
  const isHere = ({ repository }: View): boolean => root === null || repository === root;
  const repository = root && views.some(isHere) ? await findRepository(root, caller.env) : null;
  const changes = new Changes(caller.home, views.filter(isHere));
  const ended = repository ? await groupEnded(repository, changes) : new Map<string, Group>();

  for (const id of failedLandings(views, ended)) ended.set(id, 'needsYou');

  const listed = new Set(views.map(({ id }) => safeName(id)));
  const unlisted = listFolder(caller.home.path('runs')).flatMap((name) =>
    listed.has(name) ? [] : new RunRecord(caller.home, name),
  );
  const damaged = unlisted.filter((record) => record.isDamaged()).map((record) => record.path('status.json'));

  const result: Overview = {
    repository: root,
    damaged,
    needsYou: [],
    working: [],
    readyToLand: [],
    pullRequests: [],
    landed: [],
    reverted: [],
    rest: [],
  };
  for (const view of views) {
    result[isHere(view) ? groupOf(view, ended.get(view.id)) : 'rest'].push(view);
  }
  return result;
}

/** Those that were the last to try a run, left it out, and have not been overtaken by a merge or a later run. */
function failedLandings(views: View[], groups: Map<string, Group>): string[] {
  const tried = new Set<string>();
  return views.flatMap((view) => {
    const plans = isLanding(view) ? view.plans.filter(({ run }) => !tried.has(run)) : [];
    for (const { run } of plans) tried.add(run);
    const isOpen = plans.some((plan) => !isDelivered(plan) && groups.get(plan.run) === 'readyToLand');
    return isOpen && view.outcome === 'BLOCK' && !view.parent ? view.id : [];
  });
}

function groupOf({ phase, retryAt, pullRequest }: View, ended: Group = 'rest'): Group {
  if (phase === 'waiting' && !retryAt) return 'needsYou';
  // Its pull request is listed.
  if (phase === 'watching') return 'rest';
  if (phase !== 'finished') return 'working';
  if (ended !== 'readyToLand' || !pullRequest) return ended;
  return ({ open: 'pullRequests', merged: 'landed', closed: 'rest' } as const)[pullRequest.state];
}

async function groupEnded(repository: Repository, changes: Changes): Promise<Map<string, Group>> {
  const [head, branches] = await Promise.all([
    findCommit(repository, 'HEAD'),
    listRefs(repository, 'refs/heads/improve'),
  ]);
  const isKept = ({ branch }: RunStatus): boolean => branches.has(`refs/heads/${branch}`);
  const runs = changes.currentRuns();
  const rowOf = rowsIn(repository);
  const groups = new Map<string, Group>();
  for (const { id, plan } of runs.filter((run) => !run.checkpoint && isKept(run))) {
    const status = (await rowOf(plan.path))?.status;
    if (status !== 'DONE' && status !== 'REJECTED') groups.set(id, 'needsYou');
  }
  if (!head) return groups;

  const approved = runs.filter(hasCheckpoint);
  const asked = [...approved.filter(isKept), ...approved.filter((run) => !isKept(run)).slice(0, MAX_CLEANED)];
  const checkpoints = asked.map(({ id }) => changes.of(id).checkpointOf(id));
  const target = new Target(changes, repository, head);
  await target.preload(checkpoints);
  for (const checkpoint of checkpoints) {
    const { change, run } = checkpoint;
    const { state } = await target.presenceOf(checkpoint);
    if (state === 'landed') groups.set(run.id, 'landed');
    else if (isKept(run) && !isHeldBack(change, await rowOf(run.plan.path))) {
      groups.set(run.id, state === 'reverted' ? 'reverted' : 'readyToLand');
    }
  }
  return groups;
}

/** Gives a plan's row in its index. Loaded late, since reading Markdown costs more than all else here. */
function rowsIn({ root }: Repository): (path: string) => Promise<IndexRow | undefined> {
  const open = once(async () => new (await import('../system/backlog/folder.js')).Backlog(root, null));
  return async (path) => {
    try {
      return (await open()).rowOf(path);
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  };
}
