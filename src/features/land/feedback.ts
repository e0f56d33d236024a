// What of a pull request's checks and reviews calls for the executor, and what only a person can see to.

import { safeText } from '../../base/safe-text.js';
import { excerpt } from '../../base/text/excerpt.js';
import { withoutPassingTests } from '../../base/text/passing-tests.js';
import { head, listOf, oneLine, tail } from '../../base/text/plain.js';
import type { StepContext } from '../../engine/context.js';
import type { GitHub } from '../../system/github/api.js';
import type { Check } from '../../system/github/checks.js';
import { checksOf } from '../../system/github/checks.js';
import type { PullRequest } from '../../system/github/pull-requests.js';
import type { Remark } from '../../system/github/reviews.js';
import { remarksOn } from '../../system/github/reviews.js';
import type { Published } from '../../system/store/pull-requests.js';

/** GitHub ends a job after six hours. */
const LONGEST_CHECK_MS = 6.5 * 3_600_000;
const MAX_POINT_CHARACTERS = 6000;
const MAX_CHARACTERS = 90_000;

export interface Point {
  /** The same whenever it is met again. */
  keys: string[];
  kind: 'check' | 'review';
  title: string;
  thread?: number;
  read: () => Promise<string>;
}

export interface Feedback {
  points: Point[];
  /** What no amendment would cure. */
  troubles: string[];
  warnings: string[];
}

export async function feedbackOn(
  github: GitHub,
  pull: PullRequest,
  published: Published,
  bots: string[],
): Promise<Feedback> {
  const heard = new Set(published.heard);
  const unanswered = new Set(published.unanswered);
  const remarks = await remarksOn(github, pull, bots, (key) => heard.has(key) && !unanswered.has(key));
  const ofReviews = remarks
    .filter(({ key }) => !heard.has(key))
    .map(
      (remark): Point => ({
        keys: [remark.key],
        kind: 'review',
        title: titleOf(remark),
        thread: remark.thread,
        read: async () => remark.text,
      }),
    );
  const unreplied = remarks
    .filter(({ key }) => heard.has(key))
    .map((remark) => `The executor did not reply to ${titleOf(remark)}.`);

  const { checks, areUnreadable } = await checksOf(github, pull.head);
  const isOverdue = ({ state, since }: Check): boolean =>
    state === 'running' && Date.now() - Date.parse(since ?? published.pushedAt ?? '') > LONGEST_CHECK_MS;
  const warnings = areUnreadable
    ? ["Your token may not read this repository's checks, so only reviews are followed."]
    : [];
  const isAwaited = (check: Check): boolean => check.state === 'running' && !isOverdue(check);
  const withoutChecks = { points: ofReviews, troubles: unreplied, warnings };
  // One amendment should hear of all that fail.
  if (checks.some(isAwaited)) return withoutChecks;

  const failed = checks.filter(({ state }) => state === 'failed');
  const onBase = await namesakesOn(github, [pull.baseCommit, published.pushes.at(-1)?.root], failed);
  // Until then, nobody knows whether the change is the cause.
  if (onBase.some(isAwaited)) return withoutChecks;
  const redOnBase = new Set(onBase.filter(({ state }) => state === 'failed').map(({ name }) => name));
  const own = failed.filter(({ name }) => !redOnBase.has(name));
  const keyOf = ({ name }: Check): string => `${pull.head}:${name}`;
  // When one job of a matrix fails, the others are cancelled.
  const stopped = checks.filter(
    ({ state, name }) => state === 'stopped' && !own.some((one) => jobOf(one.name) === jobOf(name)),
  );
  const troubles = [
    ...unreplied,
    ...failed
      .filter(({ name }) => redOnBase.has(name))
      .map(({ name }) => `The check "${name}" fails on ${pull.base} too.`),
    ...stopped.map(({ name, word }) => `The check "${name}" ended as ${word}.`),
    ...checks
      .filter(isOverdue)
      .map(({ name, word }) => `The check "${name}" has been ${word.replace('_', ' ')} for over six hours.`),
    ...own.filter((check) => heard.has(keyOf(check))).map(({ name }) => `The check "${name}" still fails.`),
  ];

  const unheard = own.filter((check) => !heard.has(keyOf(check)));
  const ofChecks = [...new Set(unheard.map(({ name }) => jobOf(name)))].map((job): Point => {
    const alike = unheard.filter(({ name }) => jobOf(name) === job);
    const [first, ...others] = alike as [Check, ...Check[]];
    const also = others.length
      ? `, and so did ${listOf(
          others.map(({ name }) => `"${name}"`),
          5,
        )}`
      : '';
    return {
      keys: alike.map(keyOf),
      kind: 'check',
      title: `The check "${first.name}" failed${also}`,
      read: first.read,
    };
  });
  return { points: [...ofReviews, ...ofChecks], troubles, warnings };
}

/** As many as fit a prompt, numbered from 1. The others are left for the next turn. */
export async function quotePoints(context: StepContext, points: Point[]): Promise<{ taken: Point[]; text: string }> {
  const texts: string[] = [];
  let room = MAX_CHARACTERS;
  for (const { kind, title, read } of points) {
    if (room < MAX_POINT_CHARACTERS) break;
    // A log's fault is near its end. Secrets go first, since half of one would no longer be recognised.
    const text = safeText(
      context,
      tail(await read(), 1_000_000),
      10 * MAX_POINT_CHARACTERS,
      kind === 'check' ? 'end' : 'start',
    );
    const shown =
      kind === 'check' ? excerpt(withoutPassingTests(text), MAX_POINT_CHARACTERS) : head(text, MAX_POINT_CHARACTERS);
    texts.push(`${texts.length + 1}. ${oneLine(safeText(context, title), 400)}:\n${shown}`);
    room -= shown.length + title.length;
  }
  return { taken: points.slice(0, texts.length), text: texts.join('\n\n') };
}

function titleOf({ login, place }: Remark): string {
  return place ? `${login}, on ${place}` : `${login}, in a review`;
}

/** The checks of those commits that have the name of one of these. */
async function namesakesOn(github: GitHub, commits: (string | undefined)[], checks: Check[]): Promise<Check[]> {
  const names = new Set(checks.map(({ name }) => name));
  const found: Check[] = [];
  for (const commit of new Set(commits)) {
    if (commit && names.size) found.push(...(await checksOf(github, commit)).checks);
  }
  return found.filter(({ name }) => names.has(name));
}

/** "test" for "test (ubuntu, 20)". */
function jobOf(name: string): string {
  return name.replace(/ \([^()]*\)$/, '');
}
