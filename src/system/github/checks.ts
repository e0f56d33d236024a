// How a commit's checks stand. None of their texts is to be trusted.

import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { GitHub } from './api.js';
import { GitHubError, isForbidden, nullIfAbsent, requestAll, requestText } from './api.js';

const words = z.string().nullable();
const checkRuns = z
  .object({
    check_runs: z.array(
      z.object({
        id: z.int(),
        name: z.string(),
        status: z.string(),
        conclusion: words,
        started_at: words.optional(),
        output: z.object({ title: words, summary: words, text: words }),
        app: z.object({ slug: z.string().optional() }).nullable(),
      }),
    ),
  })
  .transform((page) => page.check_runs);
const statuses = z
  .object({
    statuses: z.array(
      z.object({ context: z.string(), state: z.string(), description: words, updated_at: words.optional() }),
    ),
  })
  .transform((page) => page.statuses);

/** Any other conclusion needs a person. */
const CONCLUSIONS: Record<string, Check['state']> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  timed_out: 'failed',
  error: 'failed',
  pending: 'running',
};

export interface Check {
  name: string;
  state: 'passed' | 'failed' | 'running' | 'stopped';
  /** GitHub's own word for that. */
  word: string;
  since: string | null;
  /** Takes a further request. */
  read: () => Promise<string>;
}

/** The latest of each name. `areUnreadable` means that the token may not read some of them. */
export async function checksOf(github: GitHub, commit: string): Promise<{ checks: Check[]; areUnreadable: boolean }> {
  const unlessForbidden = (error: unknown): null => (isForbidden(error) ? null : nullIfAbsent(error));
  const runs = await requestAll(github, `/commits/${commit}/check-runs`, checkRuns).catch(unlessForbidden);
  const others = await requestAll(github, `/commits/${commit}/status`, statuses).catch(unlessForbidden);

  const latest = new Map((runs ?? []).toSorted((a, b) => a.id - b.id).map((run) => [run.name, run]));
  const ofRuns = [...latest.values()].map(({ id, name, status, conclusion, started_at, output, app }): Check => {
    const word = status === 'completed' ? (conclusion ?? status) : status;
    const read = async (): Promise<string> => {
      const log = app?.slug === 'github-actions' ? await logOf(github, id) : '';
      return [output.title, output.summary, output.text, log].filter(Boolean).join('\n');
    };
    return {
      name,
      word,
      state: status === 'completed' ? (CONCLUSIONS[word] ?? 'stopped') : 'running',
      since: started_at ?? null,
      read,
    };
  });
  const ofStatuses = (others ?? []).map(
    ({ context, state, description, updated_at }): Check => ({
      name: context,
      word: state,
      state: CONCLUSIONS[state] ?? 'stopped',
      since: updated_at ?? null,
      read: async () => description ?? '',
    }),
  );
  return { checks: [...ofRuns, ...ofStatuses], areUnreadable: !runs || !others };
}

/** Up to its last error, after which a job only tidies up. */
async function logOf(github: GitHub, job: number): Promise<string> {
  const log = await requestText(github, `/actions/jobs/${job}/logs`).catch((error) => {
    if (error instanceof GitHubError && (error.status === null || error.retrySeconds === null)) return null;
    throw error;
  });
  if (log === null) return 'Its log could not be read. It may have expired.';
  const end = log.indexOf('\n', log.includes('##[error]') ? log.lastIndexOf('##[error]') : log.length);
  return stripVTControlCharacters(log.slice(0, end < 0 ? undefined : end)).replace(/^\uFEFF?\d{4}-\S+Z /gm, '');
}
