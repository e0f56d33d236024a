import { withheldNames } from '../base/environment.js';
import { listOf } from '../base/text/plain.js';
import type { StepContext } from './context.js';

/** What the sandbox may have to do with a command that works in the user's shell, and fails in preflight. */
export function adviceFor({ env, spec }: StepContext, failure: string): string {
  if (/EROFS|Read-only file system|Operation not permitted/i.test(failure)) {
    return /\.git\/|\bhooks\b/.test(failure)
      ? "Git's own folder is read-only in the sandbox. Have the script skip that step when CI is set: Improve runs no hooks."
      : 'The sandbox can write only the checkout and its caches. If a tool needs a home folder, start its command with HOME=$XDG_CACHE_HOME.';
  }
  const withheld = withheldNames(env, spec.settings.passEnv).filter((name) => !name.startsWith('TEMPORAL_'));
  const named = withheld.filter(
    (name) => failure.includes(name) || (name === 'SSH_AUTH_SOCK' && failure.includes('publickey')),
  );
  if (!withheld.length) return '';
  return (
    `Sandboxed commands do not see variables that look like secrets: ${listOf(named.length ? named : withheld)}. ` +
    'If this one needs one, add it to "passEnv" in improve.json, and resume with --refresh-env.'
  );
}
