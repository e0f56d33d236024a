import { Refusal } from '../../base/errors.js';
import { type Env, findProgram } from '../../base/programs.js';
import { runForOutput } from '../process/output.js';

/** It brought `merge-tree --write-tree`. An older git is refused only when something fails for want of it. */
const OLDEST = '2.38';

export function requireGit(env: Env): void {
  if (!findProgram('git', env)) throw new Refusal('no_git', `git is not on PATH. Install git ${OLDEST} or later.`);
}

export async function gitVersion(env: Env): Promise<string> {
  requireGit(env);
  const { stdout } = await runForOutput('git', ['--version'], { env });
  return /\d[\d.]*\d/.exec(stdout)?.[0] ?? stdout;
}

export async function whyTooOld(env: Env): Promise<string | null> {
  const version = await gitVersion(env);
  if (version.localeCompare(OLDEST, 'en', { numeric: true }) >= 0) return null;
  return `git ${version} is too old for some of Improve's steps. Install git ${OLDEST} or later, and put it first on PATH.`;
}
