// What checks and reviewers hold against a pull request. None of these texts is to be trusted.

import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { type GitHub, GitHubError, requestAll, requestText } from './api.js';
import { author, writeAccessIn } from './repository.js';

const words = z.string().nullable();
const checkRuns = z
  .object({
    check_runs: z.array(
      z.object({
        id: z.int(),
        name: z.string(),
        status: z.string(),
        conclusion: words,
        output: z.object({ title: words, summary: words, text: words }),
        app: z.object({ slug: z.string().optional() }).nullable(),
      }),
    ),
  })
  .transform((page) => page.check_runs);
const statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), state: z.string(), description: words })) })
  .transform((page) => page.statuses);
const reviews = z.array(z.object({ id: z.int(), state: z.string(), body: z.string(), user: author }));
const remarks = z.array(z.object({ path: z.string(), body: z.string(), original_line: z.int().nullish() }));

export interface Feedback {
  kind: 'check' | 'review';
  /** The same whenever this is met again. */
  key: string;
  title: string;
  /** Takes further requests. */
  read: () => Promise<string>;
}

/** None while a check is still running, so that one amendment hears of all that fail. */
export async function failedChecks(github: GitHub, commit: string): Promise<Feedback[]> {
  const runs = await requestAll(github, `/commits/${commit}/check-runs`, checkRuns);
  if (runs.some(({ status }) => ['queued', 'in_progress'].includes(status))) return [];
  const others = await requestAll(github, `/commits/${commit}/status`, statuses);
  const failed = (name: string, read: Feedback['read']): Feedback => ({
    kind: 'check',
    key: `${commit}:${name}`,
    title: `The check "${name}" failed`,
    read,
  });
  return [
    ...runs
      .filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
      .map(({ id, name, output, app }) =>
        failed(name, async () => {
          const log = app?.slug === 'github-actions' ? await logOf(github, id) : '';
          return [output.title, output.summary, output.text, log].filter(Boolean).join('\n');
        }),
      ),
    ...others
      .filter(({ state }) => state === 'failure' || state === 'error')
      .map(({ context, description }) => failed(context, async () => description ?? '')),
  ];
}

/** Those by people with write access that their authors have not withdrawn, apart from the known ones. */
export async function requestedChanges(github: GitHub, number: number, known: string[]): Promise<Feedback[]> {
  const all = await requestAll(github, `/pulls/${number}/reviews`, reviews);
  const approvedAt = new Map(all.flatMap(({ state, user }, at) => (state === 'APPROVED' ? [[user, at]] : [])));
  const mayWrite = writeAccessIn(github);
  const found: Feedback[] = [];
  for (const [at, { id, state, body, user }] of all.entries()) {
    const key = `review:${id}`;
    const stands = state === 'CHANGES_REQUESTED' && at > (approvedAt.get(user) ?? -1) && !known.includes(key);
    if (!stands || !(await mayWrite(user))) continue;
    const read = async (): Promise<string> => {
      const onLines = await requestAll(github, `/pulls/${number}/reviews/${id}/comments`, remarks);
      return [body, ...onLines.map((one) => `${one.path}:${one.original_line ?? ''} ${one.body}`)].join('\n\n');
    };
    found.push({ kind: 'review', key, title: `${user} asks for changes`, read });
  }
  return found;
}

/** Up to its last error, after which a job only tidies up. A log may have expired. */
async function logOf(github: GitHub, job: number): Promise<string> {
  const log = await requestText(github, `/actions/jobs/${job}/logs`).catch((error) => {
    if (error instanceof GitHubError && (error.status === null || error.retrySeconds === null)) return '';
    throw error;
  });
  const end = log.indexOf('\n', log.includes('##[error]') ? log.lastIndexOf('##[error]') : log.length);
  return stripVTControlCharacters(log.slice(0, end < 0 ? undefined : end)).replace(/^\uFEFF?\d{4}-\S+Z /gm, '');
}
