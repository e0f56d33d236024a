// What reviewers say of a pull request, and the replies to that. None of their texts is to be trusted.

import { z } from 'zod';
import { once } from '../../base/once.js';
import { placeOf } from '../../model/status/findings.js';
import type { GitHub } from './api.js';
import { nullIfAbsent, request, requestAll } from './api.js';
import type { PullRequest } from './pull-requests.js';
import { author, writeAccessIn } from './repository.js';

const HUNK_LINES = 8;
/** Improve writes with its owner's account, and must not answer itself. */
export const OWN_MARK = '<!-- improve-';

const reviews = z.array(
  z.object({
    id: z.int(),
    state: z.string(),
    body: z.string(),
    user: author,
    author_association: z.string().optional(),
  }),
);
const remarks = z.array(
  z.object({
    id: z.int(),
    pull_request_review_id: z.int().nullable(),
    in_reply_to_id: z.int().nullish(),
    path: z.string(),
    line: z.int().nullish(),
    original_line: z.int().nullish(),
    diff_hunk: z.string(),
    body: z.string(),
  }),
);

/** One thing that a reviewer has said. */
export interface Remark {
  /** The same whenever this is met again. */
  key: string;
  /** Its review's. Earlier releases noted only that. */
  reviewKey: string;
  login: string;
  text: string;
  /** The comment that begins its thread, if it is on a line. */
  thread?: number;
  place?: string;
}

/** By people with write access, and by these bots. A later approval by its author withdraws one. */
export async function remarksOn(
  github: GitHub,
  pull: PullRequest,
  bots: string[],
  isKnown: (key: string) => boolean,
): Promise<Remark[]> {
  const all = await requestAll(github, `/pulls/${pull.number}/reviews`, reviews);
  const approvedAt = new Map(all.flatMap(({ state, user }, at) => (state === 'APPROVED' ? [[user, at]] : [])));
  const onLines = once(() => requestAll(github, `/pulls/${pull.number}/comments`, remarks));
  const mayWrite = writeAccessIn(github);
  const bare = (login: string): string => login.toLowerCase().replace(/\[bot\]$/, '');

  const found: Remark[] = [];
  for (const [at, { id, state, body, user: login, author_association }] of all.entries()) {
    const reviewKey = `review:${id}`;
    const stands = ['CHANGES_REQUESTED', 'COMMENTED'].includes(state) && at > (approvedAt.get(login) ?? -1);
    if (!login || !stands || isKnown(reviewKey)) continue;
    // A person could take a bot's name without the suffix.
    const isBot = bots.some(
      (bot) => bot.toLowerCase() === login.toLowerCase() || (login.endsWith('[bot]') && bare(bot) === bare(login)),
    );
    if (!isBot && !(await mayWrite(login, author_association))) continue;

    const own = (await onLines())
      .filter((one) => one.pull_request_review_id === id && !one.body.includes(OWN_MARK))
      // What the pull request's author adds to a thread is an answer.
      .filter((one) => !(one.in_reply_to_id && login === pull.author));
    // The text of a mere comment is praise or a summary, unless it asks something.
    const hasPoint = state === 'CHANGES_REQUESTED' ? !!body.trim() || !own.length : !isBot && body.includes('?');
    if (hasPoint)
      found.push({ key: `${reviewKey}:text`, reviewKey, login, text: body || 'It asks for changes, and names none.' });
    for (const one of own) {
      const hunk = one.diff_hunk.split('\n').slice(-HUNK_LINES).join('\n');
      const place = placeOf({ file: one.path, line: one.line ?? one.original_line ?? null });
      found.push({
        key: `comment:${one.id}`,
        reviewKey,
        login,
        place,
        text: `${one.body}\n\nOn these lines:\n${hunk}`,
        thread: one.in_reply_to_id ?? one.id,
      });
    }
  }
  return found.filter(({ key }) => !isKnown(key));
}

/** False if that thread is gone. */
export async function replyOnce(
  github: GitHub,
  number: number,
  thread: number,
  marker: string,
  words: string,
): Promise<boolean> {
  if ((await requestAll(github, `/pulls/${number}/comments`, remarks)).some(({ body }) => body.includes(marker)))
    return true;
  const path = `/pulls/${number}/comments/${thread}/replies`;
  return (
    (await request(github, 'POST', path, z.object({}), { body: `${words}\n\n${marker}` }).catch(nullIfAbsent)) !== null
  );
}
