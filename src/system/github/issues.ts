import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import type { Repository } from '../git/repository.js';
import { type GitHub, nullIfAbsent, request, requestAll } from './api.js';
import { author, type GitHubRepository, openGitHub } from './repository.js';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const issue = z.object({
  number: z.int(),
  html_url: z.url(),
  state: z.string(),
  title: z.string(),
  body: text,
  user: author,
  /** To this API, a pull request is an issue too. */
  pull_request: z.unknown().optional(),
});
const comment = z.object({ body: text, user: author });

export type Issue = z.infer<typeof issue>;

export async function requireIssueTracker(repository: Repository): Promise<GitHubRepository> {
  const github = await openGitHub(repository);
  if (github.hasIssues) return github;
  throw new Refusal('no_issues', `${github.url} has its issues turned off. Turn them on in its settings.`);
}

export function readIssue(github: GitHub, number: number): Promise<Issue | null> {
  return request(github, 'GET', `/issues/${number}`, issue).catch(nullIfAbsent);
}

/** The open ones, oldest first. */
export async function labelledIssues(github: GitHub, label: string): Promise<Issue[]> {
  const found = await requestAll(github, '/issues', z.array(issue), { labels: label, direction: 'asc' });
  return found.filter((one) => !one.pull_request);
}

/** Among the newest, open or closed. Not a search, whose index lags behind an issue that was just made. */
export async function findIssue(github: GitHub, marker: string): Promise<string | null> {
  const found = await requestAll(github, '/issues', z.array(issue), { state: 'all' });
  return found.find(({ body, pull_request }) => !pull_request && body.includes(marker))?.html_url ?? null;
}

/** Returns the new issue's address. */
export async function createIssue(github: GitHub, title: string, body: string): Promise<string> {
  return (await request(github, 'POST', '/issues', issue, { title, body })).html_url;
}

/** Of an issue or a pull request. */
export function commentsOn(github: GitHub, number: number): Promise<z.infer<typeof comment>[]> {
  return requestAll(github, `/issues/${number}/comments`, z.array(comment));
}

export async function commentOnce(github: GitHub, number: number, marker: string, words: string): Promise<void> {
  if ((await commentsOn(github, number)).some(({ body }) => body.includes(marker))) return;
  await request(github, 'POST', `/issues/${number}/comments`, comment, { body: `${words}\n\n${marker}` });
}
