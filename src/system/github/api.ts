// The only file that knows `gh`. Every request is one call of `gh api`, which has the user's sign-in.

import * as z from 'zod';
import { messageOf, Refusal } from '../../base/errors.js';
import { type Env, findProgram } from '../../base/programs.js';
import { safeText } from '../../base/safe-text.js';
import { oneLine } from '../../base/text/plain.js';
import { runForOutput } from '../process/output.js';

const DEADLINE_MS = 120_000;
const MAX_PAGES = 10;
/** GitHub asks for at least this, where it names no time. */
const PAUSE_SECONDS = 60;
const NOT_SIGNED_IN = 4;
const ALLOW_ESCAPES = '--allow-escape-sequences';

/** One repository on GitHub, and whom to ask as. */
export interface GitHub {
  host: string;
  /** As OWNER/NAME. */
  name: string;
  env: Env;
  signal?: AbortSignal;
}

export class GitHubError extends Refusal {
  constructor(
    message: string,
    readonly status: number | null,
    /** Set if the trouble passes by itself, as a rate limit or an outage does. */
    readonly retrySeconds: number | null = null,
  ) {
    super('gh_failed', message);
  }
}

interface Reply {
  headers: Map<string, string>;
  body: string;
}

/** Paths begin below the repository, as "/pulls/7" does. */
export async function request<T>(
  github: GitHub,
  method: 'GET' | 'POST' | 'PATCH',
  path: string,
  schema: z.ZodType<T>,
  body?: object,
): Promise<T> {
  return parse(path, schema, await send(github, method, path, body));
}

/** The first 1,000 entries. `schema` gives those of one page. */
export async function requestAll<T>(
  github: GitHub,
  path: string,
  schema: z.ZodType<T[]>,
  query: Record<string, string> = {},
): Promise<T[]> {
  const entries: T[] = [];
  let search = `?${new URLSearchParams({ ...query, per_page: '100' })}`;
  for (let pages = 0; search && pages < MAX_PAGES; pages++) {
    const reply = await send(github, 'GET', path + search);
    entries.push(...parse(path, schema, reply));
    search = /<[^>?]*(\?[^>]*)>; *rel="next"/.exec(reply.headers.get('link') ?? '')?.[1] ?? '';
  }
  return entries;
}

export async function requestText(github: GitHub, path: string): Promise<string> {
  // A newer gh prints no text with colours unless it has this flag, which an older one does not know.
  const withColours = (error: unknown): Promise<Reply> =>
    messageOf(error).includes(ALLOW_ESCAPES)
      ? send(github, 'GET', path, undefined, [ALLOW_ESCAPES])
      : Promise.reject(error);
  return (await send(github, 'GET', path).catch(withColours)).body;
}

/** For `catch`. GitHub gives this answer also for what the user may not see. */
export function nullIfAbsent(error: unknown): null {
  if (error instanceof GitHubError && [404, 410].includes(Number(error.status))) return null;
  throw error;
}

/** For `catch`: whether the token may not do that, now or later. */
export function isForbidden(error: unknown): boolean {
  return error instanceof GitHubError && error.status === 403 && error.retrySeconds === null;
}

async function send(
  { host, name, env, signal }: GitHub,
  method: string,
  path: string,
  body?: object,
  flags: string[] = [],
): Promise<Reply> {
  const program = findProgram('gh', env);
  if (!program) throw new Refusal('no_gh', 'This needs the GitHub CLI, and gh is not on PATH. Install it.');
  const args = ['api', '--hostname', host, '--include', '--method', method, ...flags, `repos/${name}${path}`];
  const { exitCode, stdout, stderr } = await runForOutput(program, body ? [...args, '--input', '-'] : args, {
    env: {
      ...env,
      GH_PROMPT_DISABLED: '1',
      GH_NO_UPDATE_NOTIFIER: '1',
      NO_COLOR: '1',
      CLICOLOR_FORCE: '0',
      GH_FORCE_TTY: '',
    },
    cwd: '/',
    input: body && JSON.stringify(body),
    timeoutMs: DEADLINE_MS,
    signal,
  });
  const [, code, head = '', text = ''] = /^HTTP\S* (\d+)(.*?)\r?\n\r?(?:\n(.*)|$)/s.exec(stdout) ?? [];
  const headers = new Map(
    [...head.matchAll(/^([\w-]+): (.*)/gm)].map(([, key = '', value = '']) => [key.toLowerCase(), value]),
  );
  if (exitCode === 0) return { headers, body: text };

  const status = code ? Number(code) : null;
  if (status === 401 || exitCode === NOT_SIGNED_IN)
    throw new GitHubError(`gh is not signed in to ${host}. Run: gh auth login --hostname ${host}`, 401);
  const cause = oneLine(safeText({ env }, `${stderr.replace(/^gh: /, '')} ${faultsIn(text)}`), 400);
  const what = `${method} ${name}${path.replace(/\?.*/, '')}`;
  const pause = pauseAfter(status, headers, cause);
  if (pause !== null) throw new GitHubError(`GitHub does not answer ${what} just now (${cause}).`, status, pause);
  throw new GitHubError(`GitHub refused ${what} (${cause}). To check your access, run: gh auth status`, status);
}

function pauseAfter(status: number | null, headers: Map<string, string>, cause: string): number | null {
  if (status === null || status >= 500) return PAUSE_SECONDS;
  if (status !== 403 && status !== 429) return null;
  const untilReset = Number(headers.get('x-ratelimit-reset')) - Date.now() / 1000;
  const named = Number(headers.get('retry-after')) || (headers.get('x-ratelimit-remaining') === '0' && untilReset);
  if (named) return Math.max(1, Math.ceil(named));
  return status === 429 || /rate limit/i.test(cause) ? PAUSE_SECONDS : null;
}

const faults = z.object({ errors: z.array(z.object({ message: z.string().default('') })) });

/** Of a 422, gh prints only "Validation Failed". */
function faultsIn(body: string): string {
  return (faults.safeParse(jsonOrNull(body)).data?.errors ?? []).map(({ message }) => message).join(' ');
}

function parse<T>(path: string, schema: z.ZodType<T>, { body }: Reply): T {
  const { data, error } = schema.safeParse(jsonOrNull(body));
  if (error)
    throw new GitHubError(`GitHub's answer for ${path || 'the repository'} is not as documented.`, null, PAUSE_SECONDS);
  return data;
}

function jsonOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
