// The steps of the workflow that follows one pull request.

import { Refusal } from '../../base/errors.js';
import { readJson, writeJson } from '../../base/files.js';
import { newId } from '../../base/ids.js';
import { safeText } from '../../base/safe-text.js';
import { excerpt } from '../../base/text/excerpt.js';
import { countOf, listOf, oneLine, tail } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import { openProject } from '../../engine/project.js';
import type { Recorded } from '../../model/inputs.js';
import { commandFor } from '../../model/moves.js';
import { newStatus } from '../../model/status/common.js';
import type { PullRequestLink, WatchStatus } from '../../model/status/landing.js';
import type { RunStatus } from '../../model/status/run.js';
import type { GitHub } from '../../system/github/api.js';
import { type Feedback, failedChecks, requestedChanges } from '../../system/github/feedback.js';
import { readPullRequest } from '../../system/github/pull-requests.js';
import { openGitHub } from '../../system/github/repository.js';
import { notePublished, type Published, readPublished } from '../../system/store/pull-requests.js';
import { RunRecord } from '../../system/store/records.js';
import type { Checkpointed } from '../../work/change/change.js';
import { Change } from '../../work/change/change.js';
import { markDone } from '../../work/change/index-status.js';
import { memberOf } from '../../work/combine/members.js';
import { isApprovedByAnother } from '../../work/run/approval.js';
import { admitLanding } from './admit.js';
import { admitOnceAs, latestEnded, requireTokens, type Started } from './children.js';
import type { LandingContext, LandingSpec } from './spec.js';

const MAX_AMENDMENTS = 2;
const MAX_POINTS = 10;
const MAX_POINT_CHARACTERS = 6000;

export interface WatchSpec extends LandingSpec {
  run: string;
}

type WatchContext = StepContext<WatchSpec>;

export type News =
  | { state: 'merged' | 'closed' | 'taken over' }
  | { state: 'open'; head: string; hasNewBase: boolean; feedback: string | null };

/** What the last look found, for the step that acts on it. */
interface Heard {
  keys: string[];
  request: string;
  text: string;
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
  const github = await openGitHub(repository, published.remote);
  const link = await readPullRequest(github, published.link.number);
  if (link.state !== 'open') {
    notePublished(run, { link });
    if (link.state === 'merged') await markDone(context, [standingRun(context).id]);
    return { state: link.state };
  }

  const { heard = [] } = published;
  const open = { state: 'open', head: link.head, hasNewBase: false, feedback: null } as const;
  const moved = await changeBelow(context, github, published);
  if (moved && !heard.includes(moved)) {
    keep(context, { keys: [moved], request: '', text: '' });
    return { ...open, hasNewBase: true };
  }
  // GitHub shows a push only after a moment, and until then the checks are those of the commit before.
  if (link.head !== published.head && published.pushes.some(({ commit }) => commit === link.head)) return open;
  const checks = (await failedChecks(github, link.head)).filter(({ key }) => !heard.includes(key));
  const reviews = await requestedChanges(github, link.number, heard);
  const points = [...reviews, ...checks];
  if (!points.length) return open;

  const texts: string[] = [];
  for (const point of points.slice(0, MAX_POINTS)) texts.push(await describe(context, point));
  const counts = [
    checks.length && countOf(checks.length, 'failed check'),
    reviews.length && countOf(reviews.length, 'review'),
  ];
  const request = `Deal with ${counts.filter(Boolean).join(' and ')} on pull request ${link.number}, as far as the plan allows.`;
  keep(context, { keys: points.map(({ key }) => key), request, text: texts.join('\n\n') });
  return { ...open, feedback: safeText(context, listOf(points.map(({ title }) => oneLine(title, 100))), 600) };
}

/** Makes the record of a run that follows `earlier`, and deals with this feedback. */
export type AdmitAnswer = (
  earlier: RunStatus,
  asked: { request: string; feedback: string },
  child: { id: string; parent: string; budget: number | null },
) => Promise<unknown>;

/** For the run that answers what the last look found. `step` counts this watcher's steps. */
export async function recordAmendment(
  context: WatchContext,
  step: number,
  budget: number | null,
  admit: AdmitAnswer,
): Promise<Started> {
  const { home, record, spec } = context;
  const run = new RunRecord(home, spec.run);
  const { request, text } = takeHeard(context);
  const started = await admitOnceAs(
    context,
    `amend-${step}`,
    `${standingRun(context).plan.id}-feedback`,
    async (id) => {
      const { amendments = [] } = readPublished(run) ?? {};
      if (amendments.length >= MAX_AMENDMENTS) throw new Refusal('refused', 'It has had its two amendments.');
      requireTokens(budget);
      requireAllPushed(context);
      return admit(latestEnded(context, spec.run), { request, feedback: text }, { id, parent: record.id, budget });
    },
  );
  if ('id' in started)
    notePublished(run, { amendments: [...new Set([...(readPublished(run)?.amendments ?? []), started.id])] });
  return started;
}

/** For a landing of the amendment or, without one, of the same work on the base that it has now. */
export function recordPush(context: WatchContext, step: number, amendment: string | null): Promise<Started> {
  const { home, record, spec } = context;
  if (!amendment) takeHeard(context);
  return admitOnceAs(context, `push-${step}`, `land-${standingRun(context).plan.id}`, async (id) => {
    const run = amendment ? (new RunRecord(home, amendment).status() as Checkpointed) : requireAllPushed(context);
    if (amendment && run.parent !== record.id) throw new Error(`${amendment} is not an amendment of ${record.id}.`);
    if (amendment && isApprovedByAnother(new RunRecord(home, amendment))) throw notPushed(run);
    const wanted = {
      onto: String(readPublished(new RunRecord(home, spec.run))?.onto),
      remote: spec.remote,
      watch: false,
      budget: null,
      resolve: false,
    };
    const today = await openProject(context, context.repository.root);
    return admitLanding(today, id, wanted, { members: [await memberOf(today, run)], parent: record.id });
  });
}

/** Names what has become of the pull request that this one stands on, if that calls for a new base. */
async function changeBelow({ home }: WatchContext, github: GitHub, { standsOn }: Published): Promise<string | null> {
  const below = standsOn && readPublished(new RunRecord(home, standsOn.run));
  if (!standsOn || !below?.link) return null;
  const [{ state }, root] = [await readPullRequest(github, below.link.number), String(below.pushes.at(-1)?.root)];
  return state === 'open' && root === standsOn.root ? null : `below:${standsOn.run}:${state}:${root}`;
}

async function describe(context: WatchContext, { kind, title, read }: Feedback): Promise<string> {
  // A log's fault is near its end. Secrets go first, since half of one would no longer be recognised.
  const text = safeText(
    context,
    tail(await read(), 1_000_000),
    10 * MAX_POINT_CHARACTERS,
    kind === 'check' ? 'end' : 'start',
  );
  return `${oneLine(safeText(context, title))}:\n${excerpt(text, MAX_POINT_CHARACTERS)}`;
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

function keep({ record }: WatchContext, heard: Heard): void {
  writeJson(record.path('heard.json'), heard);
}

/** Each point is acted on once, however that ends. */
function takeHeard({ home, record, spec }: WatchContext): Heard {
  const heard = readJson<Heard>(record.path('heard.json')) as Heard;
  const run = new RunRecord(home, spec.run);
  notePublished(run, { heard: [...new Set([...(readPublished(run)?.heard ?? []), ...heard.keys])] });
  return heard;
}
