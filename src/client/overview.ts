import { listFolder } from '../base/files.js';
import { safeName } from '../base/ids.js';
import type { ScheduleView } from '../features/schedule/view.js';
import { ownScheduleViews } from '../features/schedule/view.js';
import { isBatch } from '../model/status/batch.js';
import { isSignedOut, needsOwner } from '../model/status/common.js';
import type { LandingStatus } from '../model/status/landing.js';
import { describeLanded, isDelivered, isLanding, isWatch, landingSteps } from '../model/status/landing.js';
import type { NextStep } from '../model/status/next-steps.js';
import type { RunStatus } from '../model/status/run.js';
import { isRun } from '../model/status/run.js';
import { findRepository } from '../system/git/repository.js';
import { usesCluster } from '../system/server/target.js';
import type { Home } from '../system/store/home.js';
import { RunRecord } from '../system/store/records.js';
import { listSchedules } from '../system/store/schedules.js';
import { planKeyOf } from '../work/change/change.js';
import { Changes } from '../work/change/changes.js';
import { groupEnded } from '../work/change/ended.js';
import type { Caller } from './caller.js';
import { currentRepository } from './ids.js';
import { list, type View } from './status.js';

/** A repository's work by what it asks of its owner. A plan is in one group, and each group in the order to act in. */
export interface Overview {
  /** Null outside one. Then only open work is grouped, of all repositories. */
  repository: string | null;
  schedules: ScheduleView[];
  needsYou: (View & { leftOut?: LeftOut })[];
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

type Group = Exclude<keyof Overview, 'repository' | 'schedules' | 'damaged'>;

/** Why the last landing did not take an approved run. */
export interface LeftOut {
  landing: string;
  why: string;
  step?: NextStep;
}

/** A sign-in holds up everything, an answer and an approval are quick, and the rest take work. */
const URGENCY = ['auth_failed', 'provider_refused', 'environment_preflight_failed', 'executor_stopped', 'held'];
/** Of a plan's runs, the one in the first of these groups is shown. */
const PRECEDENCE: Group[] = ['needsYou', 'working', 'reverted', 'readyToLand', 'pullRequests', 'landed'];

/** Needs no server. */
export async function overview(caller: Caller): Promise<Overview> {
  const [views, allSchedules] = await Promise.all([list(caller), schedulesIfAny(caller)]);
  const root = await currentRepository(caller, views);
  const isHere = ({ repository }: { repository: string }): boolean => root === null || repository === root;
  const here = views.filter(isHere);
  const repository = root && here.length ? await findRepository(root, caller.env) : null;
  const changes = new Changes(caller.home, here);
  const landings = here.filter((view): view is View<LandingStatus> => isLanding(view));
  const ended = repository ? await groupEnded(repository, changes, landings) : new Map<string, Group>();
  const leftOut = leftOutBy(landings, ended);

  const groups = new Map(
    here.map((view) => [view.id, leftOut.has(view.id) ? 'needsYou' : groupOf(view, ended.get(view.id))]),
  );
  // A watcher that needs its owner speaks for its pull request.
  const stuck = new Set(here.flatMap((view) => (isWatch(view) && needsOwner(view) ? view.url : [])));
  for (const { id, pullRequest } of here)
    if (groups.get(id) === 'pullRequests' && stuck.has(pullRequest?.url ?? '')) groups.set(id, 'rest');
  keepOneRunPerPlan(changes.runs, groups);
  const inGroup = (group: Group): View[] => views.filter(({ id }) => (groups.get(id) ?? 'rest') === group);
  const urgency = ({ reason }: View): number =>
    URGENCY.includes(String(reason)) ? URGENCY.indexOf(String(reason)) : URGENCY.length;
  return {
    repository: root,
    schedules: allSchedules.filter(isHere),
    needsYou: inGroup('needsYou')
      .reverse()
      .sort((a, b) => urgency(a) - urgency(b))
      .map((view) => ({ ...view, ...(leftOut.has(view.id) && { leftOut: leftOut.get(view.id) }) })),
    working: inGroup('working'),
    // A plan starts after those that it builds on.
    readyToLand: inGroup('readyToLand').sort((a, b) =>
      changes.of(a.id).first.startedAt.localeCompare(changes.of(b.id).first.startedAt),
    ),
    pullRequests: inGroup('pullRequests'),
    landed: inGroup('landed'),
    reverted: inGroup('reverted'),
    rest: inGroup('rest'),
    damaged: damagedBeside(caller.home, views),
  };
}

/** The runs are worth showing even while a cluster is down. */
async function schedulesIfAny(caller: Caller): Promise<ScheduleView[]> {
  if (!listSchedules(caller.home).length && !usesCluster(caller.home, caller.env)) return [];
  return (await import('./schedule-list.js')).schedules(caller).catch(() => ownScheduleViews(caller.home));
}

function groupOf(view: View, ended: Group = 'rest'): Group {
  const { phase, pullRequest } = view;
  if (needsOwner(view) || (isRun(view) && isSignedOut(view))) return 'needsYou';
  // Its run is listed.
  if (isBatch(view) && isSignedOut(view)) return 'rest';
  // Its pull request is listed.
  if (phase === 'watching') return 'rest';
  if (phase !== 'finished') return 'working';
  if (ended !== 'readyToLand' || !pullRequest) return ended;
  if (pullRequest.mergedInto) return 'pullRequests';
  return ({ open: 'pullRequests', merged: 'landed', closed: 'rest' } as const)[pullRequest.state];
}

/** An open run is never hidden. `runs` are newest first. */
function keepOneRunPerPlan(runs: RunStatus[], groups: Map<string, Group>): void {
  const shown = new Set<string>();
  const rank = ({ id }: RunStatus): number => PRECEDENCE.indexOf(groups.get(id) ?? 'rest');
  const isOpen = ({ phase }: RunStatus): boolean => phase !== 'finished';
  const listed = runs.filter((run) => rank(run) >= 0);
  for (const run of listed.sort((a, b) => Number(isOpen(b)) - Number(isOpen(a)) || rank(a) - rank(b))) {
    const key = `${run.repository} ${planKeyOf(run)}`;
    if (shown.has(key) && !isOpen(run)) groups.set(run.id, 'rest');
    shown.add(key);
  }
}

/** By run: those that the last landing to try them left out, and that no merge or later run has overtaken. */
function leftOutBy(landings: LandingStatus[], groups: Map<string, Group>): Map<string, LeftOut> {
  const leftOut = new Map<string, LeftOut>();
  const tried = new Set<string>();
  for (const landing of landings) {
    for (const plan of landing.plans.filter(({ run }) => !tried.has(run))) {
      tried.add(plan.run);
      if (landing.outcome !== 'BLOCK' || isDelivered(plan) || groups.get(plan.run) !== 'readyToLand') continue;
      const why = plan.state === 'pending' ? `not landed. ${landing.detail}` : describeLanded(plan, landing.onto);
      leftOut.set(plan.run, { landing: landing.id, why, step: landingSteps({ ...landing, plans: [plan] })[0] });
    }
  }
  return leftOut;
}

function damagedBeside(home: Home, views: View[]): string[] {
  const listed = new Set(views.map(({ id }) => safeName(id)));
  const unlisted = listFolder(home.path('runs')).flatMap((name) => (listed.has(name) ? [] : new RunRecord(home, name)));
  return unlisted.filter((record) => record.isDamaged()).map((record) => record.path('status.json'));
}
