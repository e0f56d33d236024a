import { Refusal } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { safeName } from '../base/ids.js';
import { traitsOf } from '../model/commands.js';
import { isDelivered, isLanding } from '../model/status/landing.js';
import { isRun, NO_PLAN_FILE, type RunStatus } from '../model/status/run.js';
import { listRefs } from '../system/git/branches.js';
import { findCommit, findRepository, type Repository } from '../system/git/repository.js';
import { RunRecord } from '../system/store/records.js';
import type { Checkpointed } from '../work/change/earlier-runs.js';
import { hasLanded, untouchedBy } from '../work/change/landed.js';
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
  /** What later work replaced, what was cancelled or cleaned away, and other repositories' work. */
  rest: View[];
  /** Status files that cannot be read, nor rebuilt at the moment. */
  damaged: string[];
}

type Group = Exclude<keyof Overview, 'repository' | 'damaged'>;
type Run = View<RunStatus>;

/** Needs no server. */
export async function overview(caller: Caller): Promise<Overview> {
  const views = await list(caller);
  const root = await currentRepository(caller, views);
  const isHere = ({ repository }: View): boolean => root === null || repository === root;
  const repository = root && views.some(isHere) ? await findRepository(root, caller.env) : null;
  const runs = views.filter((view): view is Run => isHere(view) && isRun(view) && traitsOf(view).commits);
  const ended = repository ? await groupEnded(repository, standing(runs)) : new Map<string, Group>();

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

/** The finished runs that nothing has replaced: of each plan the last, and a checkpoint that it leaves standing. */
function standing(runs: Run[]): Run[] {
  const planOf = ({ plan }: Run): string => (plan.path === NO_PLAN_FILE ? plan.hash : plan.path);
  // A cancelled run leaves its plan as it was, unless it took over another's work.
  const counted = runs.filter(({ outcome, follows }) => outcome !== 'CANCELLED' || follows);
  const last = new Map(counted.toReversed().map((run) => [planOf(run), run]));
  const lastPassed = new Map(counted.toReversed().flatMap((run) => (run.checkpoint ? [[planOf(run), run]] : [])));
  const stillStands = (run: Run, latest?: Run): boolean =>
    run === lastPassed.get(planOf(run)) &&
    (latest?.earlierCheckpoint === run.checkpoint || latest?.plan.hash === run.plan.hash);
  return counted.filter((run) => {
    const latest = last.get(planOf(run));
    if (run.phase !== 'finished' || (run.outcome === 'CANCELLED' && run.earlierCheckpoint)) return false;
    return run === latest || stillStands(run, latest);
  });
}

async function groupEnded(repository: Repository, runs: Run[]): Promise<Map<string, Group>> {
  const refsThat = (...filter: string[]): Promise<Map<string, string>> =>
    // There may be no HEAD.
    listRefs(repository, ...filter, 'refs/heads/improve').catch(() => new Map());
  const [head, branches, merged, ahead, isClosed] = await Promise.all([
    findCommit(repository, 'HEAD'),
    refsThat(),
    refsThat('--merged=HEAD'),
    refsThat('--contains=HEAD'),
    runs.some(({ checkpoint }) => !checkpoint) ? closedPlans(repository) : () => false,
  ]);
  const refOf = ({ branch }: Run): string => `refs/heads/${branch}`;
  const isKept = (run: Run): boolean => branches.has(refOf(run));
  const blocked = runs.filter((run) => !run.checkpoint && isKept(run) && !isClosed(run.plan.path));
  const groups = new Map<string, Group>(blocked.map(({ id }) => [id, 'needsYou']));
  if (!head) return groups;

  // Finding a squash takes a dozen git commands, so it is tried only where nothing quicker tells.
  const approved = runs.filter((run): run is Run & Checkpointed => run.checkpoint !== null);
  const isIn = (refs: Map<string, string>, run: Run): boolean => refs.get(refOf(run)) === run.checkpoint;
  const inDoubt = approved.filter((run) => isKept(run) && !isIn(merged, run) && !isIn(ahead, run));
  const untouched = inDoubt.length ? await untouchedBy(repository, inDoubt, head).catch(() => null) : null;
  for (const run of [...approved.filter(isKept), ...approved.filter((one) => !isKept(one)).slice(0, MAX_CLEANED)]) {
    const mayHaveLanded = !isIn(ahead, run) && !untouched?.has(run.checkpoint);
    if (isIn(merged, run) || (mayHaveLanded && (await hasLanded(repository, run.checkpoint, head))))
      groups.set(run.id, 'landed');
    else if (isKept(run)) groups.set(run.id, 'readyToLand');
  }
  return groups;
}

/** Whether the owner has marked a plan DONE or REJECTED. Loaded late, since reading plans costs more than all else here. */
async function closedPlans({ root }: Repository): Promise<(path: string) => boolean> {
  const { Backlog } = await import('../system/backlog/folder.js');
  const backlog = new Backlog(root, null);
  return (path) => {
    try {
      return ['DONE', 'REJECTED'].includes(String(backlog.rowOf(path)?.status));
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  };
}
