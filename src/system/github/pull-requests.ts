import { z } from 'zod';
import type { GitHub } from './api.js';
import { request, requestAll } from './api.js';
import { author } from './repository.js';

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const pullRequest = z
  .object({
    number: z.int(),
    html_url: z.url(),
    state: z.enum(['open', 'closed']),
    title: z.string().default(''),
    body: z.string().nullish(),
    user: author,
    merged_at: z.string().nullable(),
    /** Null until GitHub has found out, and absent in a list. */
    mergeable: z.boolean().nullish(),
    head: z.object({ sha: commit }),
    base: z.object({ ref: z.string(), sha: commit.optional() }),
  })
  .transform(({ number, html_url, state, title, body, user, merged_at, mergeable, head, base }) => ({
    number,
    url: html_url,
    state: merged_at ? ('merged' as const) : state,
    title,
    author: user,
    // An edit in a browser changes its line breaks.
    body: body?.replaceAll('\r\n', '\n') ?? '',
    hasConflict: mergeable === false,
    head: head.sha,
    base: base.ref,
    baseCommit: base.sha,
  }));

export type PullRequest = z.infer<typeof pullRequest>;

/** The newest from that branch, in whatever state. `head` is OWNER:BRANCH. */
export async function findPullRequest(github: GitHub, head: string): Promise<PullRequest | null> {
  return (await requestAll(github, '/pulls', z.array(pullRequest), { head, state: 'all' }))[0] ?? null;
}

export function readPullRequest(github: GitHub, number: number): Promise<PullRequest> {
  return request(github, 'GET', `/pulls/${number}`, pullRequest);
}

export function openPullRequest(
  github: GitHub,
  wanted: { title: string; body: string; head: string; head_repo?: string; base: string; draft?: boolean },
): Promise<PullRequest> {
  return request(github, 'POST', '/pulls', pullRequest, wanted);
}

export function editPullRequest(
  github: GitHub,
  number: number,
  changes: { base?: string; title?: string; body?: string },
): Promise<PullRequest> {
  return request(github, 'PATCH', `/pulls/${number}`, pullRequest, changes);
}

export async function addLabels(github: GitHub, number: number, labels: string[]): Promise<void> {
  if (labels.length) await request(github, 'POST', `/issues/${number}/labels`, z.unknown(), { labels });
}

/** A name with a slash is a team's. */
export async function requestReviews(github: GitHub, number: number, names: string[]): Promise<void> {
  const logins = names.map((name) => name.replace(/^@/, ''));
  const wanted = {
    reviewers: logins.filter((login) => !login.includes('/')),
    team_reviewers: logins.flatMap((login) => login.split('/').slice(1)),
  };
  if (names.length) await request(github, 'POST', `/pulls/${number}/requested_reviewers`, z.unknown(), wanted);
}
