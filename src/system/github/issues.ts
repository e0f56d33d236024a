// The only file that knows `gh`.
import { execa } from 'execa';
import * as z from 'zod';
import { Refusal } from '../../base/errors.js';
import { findProgram } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { oneLine } from '../../base/text/plain.js';
import type { Repository } from '../git/repository.js';

const DEADLINE_MS = 120_000;
const MAX_LISTED_ISSUES = 1000;

const trackerSchema = z.object({ url: z.url(), isPrivate: z.boolean(), hasIssuesEnabled: z.boolean() });
const issuesSchema = z.array(z.object({ url: z.string(), body: z.string() }));

export type Tracker = z.infer<typeof trackerSchema>;

export async function requireIssueTracker(repository: Repository): Promise<Tracker> {
  const fields = Object.keys(trackerSchema.shape).join(',');
  const tracker = trackerSchema.parse(JSON.parse(await gh(repository, ['repo', 'view', '--json', fields])));
  if (tracker.hasIssuesEnabled) return tracker;
  throw new Refusal('no_issues', `${tracker.url} has its issues turned off. Turn them on, or drop --issues.`);
}

/** The newest issues, open or closed. Not a search, whose index lags behind an issue that was just made. */
export async function findIssue(repository: Repository, { url }: Tracker, marker: string): Promise<string | null> {
  const args = ['issue', 'list', '--repo', url, '--state', 'all', '--limit', String(MAX_LISTED_ISSUES)];
  const issues = issuesSchema.parse(JSON.parse(await gh(repository, [...args, '--json', 'url,body'])));
  return issues.find(({ body }) => body.includes(marker))?.url ?? null;
}

/** Returns the new issue's address. */
export async function createIssue(
  repository: Repository,
  { url }: Tracker,
  title: string,
  body: string,
): Promise<string> {
  const printed = await gh(repository, ['issue', 'create', '--repo', url, '--title', title, '--body-file', '-'], body);
  return oneLine(printed.trim().split('\n').at(-1) ?? '', 300);
}

async function gh({ root, env }: Repository, args: string[], input = ''): Promise<string> {
  const program = findProgram('gh', env);
  if (!program) throw new Refusal('no_gh', '--issues needs the GitHub CLI, and gh is not on PATH. Install it.');
  const result = await execa(program, args, {
    cwd: root,
    env: { ...env, GH_PROMPT_DISABLED: '1', NO_COLOR: '1', CLICOLOR_FORCE: '0', GH_FORCE_TTY: '' },
    extendEnv: false,
    input,
    reject: false,
    timeout: DEADLINE_MS,
  });
  if (!result.failed) return result.stdout;
  const cause = oneLine(safeText({ env }, result.stderr || 'no answer'), 400);
  throw new Refusal('gh_failed', `"gh ${args[0]} ${args[1]}" failed (${cause}). To check it, run: gh auth status`);
}
