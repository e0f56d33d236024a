// The steps of the workflow that follows one pull request.

import { Refusal } from '../../base/errors.js';
import { readJson, writeJson } from '../../base/files.js';
import { newId } from '../../base/ids.js';
import { safeText } from '../../base/safe-text.js';
import { countOf, head, listOf, oneLine } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { openProject } from '../../engine/project.js';
import type { Recorded } from '../../model/inputs.js';
import { commandFor } from '../../model/moves.js';
import { newStatus } from '../../model/status/common.js';
import type { PullRequestLink, WatchStatus } from '../../model/status/landing.js';
import type { RunStatus } from '../../model/status/run.js';
import type { GitHub } from '../../system/github/api.js';
import { readPullRequest } from '../../system/github/pull-requests.js';
import type { Reply } from '../../system/store/pull-requests.js';
import { notePublished, type Published, readPublished } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checkpointed } from '../../work/change/change.js';
import { Change, hasCheckpoint } from '../../work/change/change.js';
import { markDone } from '../../work/change/index-status.js';
import { memberOf } from '../../work/combine/members.js';
import { isApprovedByAnother } from '../../work/run/approval.js';
import { readReport } from '../../work/run/evidence.js';
import { scrub } from '../../work/run/scrub.js';
import { admitLanding } from './admit.js';
import { admitOnceAs, latestEnded, requireTokens, type Started } from './children.js';
import type { Point } from './feedback.js';
import { feedbackOn, quotePoints } from './feedback.js';
import type { Hub } from './hub.js';
import { hasLostItsBase, linkTo, openHub } from './hub.js';
import { targetAt } from './select.js';
import type { LandingContext, LandingSpec } from './spec.js';

const MAX_AMENDMENTS = 2;
const MAX_REPLY_CHARACTERS = 3000;
const LONGEST_LAG_MS = 10 * 60_000;

export interface WatchSpec extends LandingSpec {
  run: string;
}

type WatchContext = StepContext<WatchSpec>;

export type News =
  | { state: 'merged' | 'closed' | 'taken over' }
  | {
      state: 'open';
      head: string;
      hasNewBase: boolean;
      hasConflict?: boolean;
      feedback: string | null;
      /** What only a person can see to. */
      needsOwner?: string;
      warnings?: string[];
    };

/** What the last look found, for the step that acts on it. */
interface Found {
  keys: string[];
  request: string;
  text: string;
  /** In the order of their numbers. */
  points?: Omit<Reply, 'text'>[];
}

/** Unless one is watching already. Each of a landing's pull requests gets an equal share of its budget. */
export function admitWatcher(
  { home, repository, spec, env }: LandingContext,
  run: RunRecord,
  link: PullRequestLink,
  among: number,
): Recorded[] {
  const known = readPublished(run)?.watcher;
  const before = known ? new RunRecord(home, known).status() : null;
  if (before?.phase === 'queued') return [{ id: before.id, title: before.title }];
  if (before && before.phase !== 'finished' && before.reason !== 'workflow_lost') return [];

  const { plan, title } = run.status() as RunStatus;
  const budget = spec.budget && Math.ceil(spec.budget / among);
  const id = newId(`pr-${link.number}-plan-${plan.id}`);
  const status: WatchStatus = {
    ...newStatus({
      kind: 'watch',
      id,
      title: `Pull request ${link.number}: ${title}`,
      repository: repository.root,
      host: home.host(),
      budget,
    }),
    run: run.id,
    url: link.url,
    amendments: [],
  };
  new RunRecord(home, id).create(
    status,
    { ...spec, after: undefined, again: undefined, run: run.id } satisfies WatchSpec,
    env,
  );
  notePublished(run, { watcher: id });
  return [{ id, title: status.title }];
}

export async function look(context: WatchContext): Promise<News> {
  const { home, record, repository, spec } = context;
  const run = new RunRecord(home, spec.run);
  const published = readPublished(run);
  if (!published?.link || published.watcher !== record.id) return { state: 'taken over' };
  const hub = await openHub(repository, published.remote);
  const pull = await readPullRequest(hub.github, published.link.number);
  const open = { state: 'open', head: pull.head, hasNewBase: false, feedback: null } as const;
  const isNew = (key: string | null): key is string => {
    if (!key || published.heard?.includes(key)) return false;
    keep(context, { keys: [key], request: '', text: '' });
    return true;
  };

  if (pull.state !== 'open') {
    const isStacked = pull.base !== published.onto && !(await isOnTarget(context, hub, published.onto));
    notePublished(run, {
      link: { ...linkTo(pull), ...(isStacked && pull.state === 'merged' && { mergedInto: pull.base }) },
    });
    if (isStacked && (await hasLostItsBase(hub, pull, published, home)))
      return { ...open, hasNewBase: isNew(`lost:${pull.number}`) };
    if (isStacked && pull.state === 'merged') return open;
    if (pull.state === 'merged') await markDone(context, [standingRun(context).id]);
    return { state: pull.state };
  }
  if (isNew(await changeBelow(context, hub.github, published))) return { ...open, hasNewBase: true };
  if (isPushStillHidden(pull.head, published)) return open;
  // First, since a pull request that conflicts gets no checks.
  if (pull.hasConflict && isNew(`conflict:${pull.head}`)) return { ...open, hasConflict: true };

  const { points, troubles, warnings } = await feedbackOn(
    hub.github,
    pull,
    published,
    spec.settings.pullRequests?.bots ?? [],
  );
  if (pull.hasConflict) troubles.unshift(`It conflicts with ${pull.base}.`);
  const needsOwner =
    safeText(
      context,
      troubles
        .slice(0, 5)
        .map((trouble) => oneLine(trouble))
        .join(' '),
    ) || undefined;
  if (!points.length) return { ...open, needsOwner, warnings };

  const { taken, text } = await quotePoints(context, points);
  const count = (kind: Point['kind'], noun: string): string[] => {
    const { length } = taken.filter((point) => point.kind === kind);
    return length ? [countOf(length, noun)] : [];
  };
  const what = [...count('check', 'failed check'), ...count('review', 'remark')].join(' and ');
  keep(context, {
    keys: taken.flatMap(({ keys }) => keys),
    request: `Deal with ${what} on pull request ${pull.number}, as far as the plan allows.`,
    text,
    points: taken.map(({ keys, title, thread }) => ({ key: keys.join(), title: safeText(context, title), thread })),
  });
  return { ...open, warnings, feedback: safeText(context, listOf(taken.map(({ title }) => oneLine(title, 100))), 600) };
}

/** Makes the record of a run that follows `earlier`, and deals with this feedback. */
export type AdmitResponse = (
  earlier: RunStatus,
  asked: { request: string; feedback: string },
  child: { id: string; parent: string; budget: number | null },
) => Promise<unknown>;

/** For the run that answers what the last look found. `step` counts this watcher's steps. */
export async function recordAmendment(
  context: WatchContext,
  step: number,
  budget: number | null,
  admit: AdmitResponse,
): Promise<Started> {
  const { home, record, spec } = context;
  const run = new RunRecord(home, spec.run);
  const { request, text } = takeFound(context);
  const started = await admitOnceAs(
    context,
    `amend-${step}`,
    `${standingRun(context).plan.id}-feedback`,
    async (id) => {
      requireATurn(context, budget);
      return admit(latestEnded(context, spec.run), { request, feedback: text }, { id, parent: record.id, budget });
    },
  );
  return countAsATurn(run, started);
}

/** For a landing that resolves the pull request's conflict. That is one of its turns too. */
export async function recordResolving(context: WatchContext, step: number, budget: number | null): Promise<Started> {
  takeFound(context);
  const started = await admitOnceAs(context, `resolve-${step}`, `land-${standingRun(context).plan.id}`, (id) =>
    admitPush(context, id, requireATurn(context, budget), { resolve: true, budget }),
  );
  return countAsATurn(new RunRecord(context.home, context.spec.run), started);
}

/** For a landing of the amendment and its replies or, without one, of the same work on the base that it has now. */
export function recordPush(context: WatchContext, step: number, amendment: string | null): Promise<Started> {
  const { home, record } = context;
  const { points = [] } = takeFound(context);
  return admitOnceAs(context, `push-${step}`, `land-${standingRun(context).plan.id}`, async (id) => {
    if (!amendment) return admitPush(context, id, requireAllPushed(context));
    const amended = new RunRecord(home, amendment);
    const run = amended.status() as RunStatus;
    if (run.parent !== record.id) throw new Error(`${amendment} is not an amendment of ${record.id}.`);
    if (isApprovedByAnother(amended)) throw notPushed(run);

    const local = { home, repository: context.repository.root, env: context.env, records: [amended] };
    const replies = (readReport(amended)?.replies ?? []).flatMap(({ number, text }) => {
      const point = points[number - 1];
      return point && text.trim() ? [{ ...point, text: head(scrub(text, local), MAX_REPLY_CHARACTERS) }] : [];
    });
    const passedOver = points.map(({ key }) => key).filter((key) => !replies.some((reply) => reply.key === key));
    const before = readPublished(amended);
    notePublished(amended, {
      replies: [...(before?.replies ?? []), ...replies],
      unanswered: [...(before?.unanswered ?? []), ...passedOver],
    });
    return admitPush(context, id, hasCheckpoint(run) ? run : requireAllPushed(context));
  });
}

async function admitPush(
  context: WatchContext,
  id: string,
  run: Checkpointed,
  { resolve = false, budget = null }: Partial<Pick<LandingSpec, 'resolve' | 'budget'>> = {},
): Promise<unknown> {
  const { home, record, spec } = context;
  const { onto } = readPublished(new RunRecord(home, spec.run)) as Published;
  const today = await openProject(context, context.repository.root);
  const wanted = { onto, remote: spec.remote, draft: spec.draft, watch: false, isByWatcher: true, budget, resolve };
  return admitLanding(today, id, wanted, { members: [await memberOf(today, run)], parent: record.id });
}

function requireATurn(context: WatchContext, budget: number | null): Checkpointed {
  const { amendments = [] } = readPublished(new RunRecord(context.home, context.spec.run)) ?? {};
  if (amendments.length >= MAX_AMENDMENTS) throw new Refusal('refused', 'It has had its two amendments.');
  requireTokens(budget);
  return requireAllPushed(context);
}

function countAsATurn(run: RunRecord, started: Started): Started {
  if ('id' in started)
    notePublished(run, { amendments: [...new Set([...(readPublished(run)?.amendments ?? []), started.id])] });
  return started;
}

/** GitHub shows a push only after a moment, and until then the checks are those of the commit before. */
function isPushStillHidden(shown: string, { head: pushed, pushes, pushedAt = '' }: Published): boolean {
  const isEarlier = shown !== pushed && pushes.some(({ commit }) => commit === shown);
  // After that, someone has put the branch back.
  return isEarlier && Date.now() - Date.parse(pushedAt) < LONGEST_LAG_MS;
}

async function isOnTarget(context: WatchContext, hub: Hub, onto: string): Promise<boolean> {
  const tip = await hub.tipOf(onto);
  if (!tip) return false;
  const target = targetAt(context, tip);
  const { standing } = target.changes.of(context.spec.run);
  return !!standing && target.has(standing);
}

/** Names what has become of the pull request that this one stands on, if that calls for a new base. */
async function changeBelow({ home }: WatchContext, github: GitHub, { standsOn }: Published): Promise<string | null> {
  const below = standsOn && readPublished(new RunRecord(home, standsOn.run));
  if (!standsOn || !below?.link) return null;
  const { state } = await readPullRequest(github, below.link.number);
  const watcher = below.watcher ? new RunRecord(home, below.watcher).status() : null;
  // Its own watcher may be about to open it anew.
  if (state === 'closed' && watcher && watcher.phase !== 'finished') return null;
  const root = String(below.pushes.at(-1)?.root);
  return state === 'open' && root === standsOn.root ? null : `below:${standsOn.run}:${state}:${root}`;
}

/** What the owner has made since and kept here is not for a watcher to push. */
function requireAllPushed(context: WatchContext): Checkpointed {
  const run = standingRun(context);
  if (readPublished(new RunRecord(context.home, run.id))?.told !== run.checkpoint) throw notPushed(run);
  return run;
}

function notPushed({ id }: RunStatus): Refusal {
  return new Refusal(
    'refused',
    `${id} has work that only you may push. To do that, run: ${commandFor('land', id)} --pr`,
  );
}

function standingRun({ home, spec }: WatchContext): Checkpointed {
  return Change.of(home, { id: spec.run }).current as Checkpointed;
}

function keep({ record }: WatchContext, found: Found): void {
  writeJson(record.path('heard.json'), found);
}

/** Each point is acted on once, however that ends. */
function takeFound({ home, record, spec }: WatchContext): Found {
  const found = readJson<Found>(record.path('heard.json')) as Found;
  const run = new RunRecord(home, spec.run);
  notePublished(run, { heard: [...new Set([...(readPublished(run)?.heard ?? []), ...found.keys])] });
  return found;
}
