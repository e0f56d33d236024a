import * as z from 'zod';
import { type GitHub, request, requestAll } from './api.js';

const pullRequest = z
  .object({
    number: z.int(),
    html_url: z.url(),
    state: z.enum(['open', 'closed']),
    merged_at: z.string().nullable(),
    head: z.object({ sha: z.string().regex(/^[0-9a-f]{40,64}$/) }),
    base: z.object({ ref: z.string() }),
  })
  .transform(({ number, html_url, state, merged_at, head, base }) => ({
    number,
    url: html_url,
    state: merged_at ? ('merged' as const) : state,
    head: head.sha,
    base: base.ref,
  }));

export type PullRequest = z.infer<typeof pullRequest>;

/** The newest from that branch of the repository itself, in whatever state. */
export async function findPullRequest(github: GitHub, branch: string): Promise<PullRequest | null> {
  const query = { head: `${github.name.split('/')[0]}:${branch}`, state: 'all' };
  return (await requestAll(github, '/pulls', z.array(pullRequest), query))[0] ?? null;
}

export function readPullRequest(github: GitHub, number: number): Promise<PullRequest> {
  return request(github, 'GET', `/pulls/${number}`, pullRequest);
}

export function openPullRequest(
  github: GitHub,
  wanted: { title: string; body: string; head: string; base: string },
): Promise<PullRequest> {
  return request(github, 'POST', '/pulls', pullRequest, wanted);
}

export function retarget(github: GitHub, number: number, base: string): Promise<PullRequest> {
  return request(github, 'PATCH', `/pulls/${number}`, pullRequest, { base });
}
