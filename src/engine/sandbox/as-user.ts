// What the user's own setup gets beyond any other command: it reads what they can, with their variables.

import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { isInside, realPathIfAllowed } from '../../base/files.js';
import type { Env } from '../../base/programs.js';
import { shellWord } from '../../base/text/plain.js';
import { userFolders } from './user-folders.js';

/** Everything. What lies in /tmp has to be named, such as the socket of ssh's agent, since it has a /tmp of its own. */
export function readsOfUser(env: Env, needed: string[]): string[] {
  const named = Object.entries(env)
    .filter(([name]) => !/^(TMPDIR|TMP|TEMP|PWD|OLDPWD)$/.test(name))
    .flatMap(([, value = '']) => value.split(delimiter))
    .filter((path) => isAbsolute(path));
  const real = [...named, ...needed].flatMap((path) => realPathIfAllowed(path) ?? []);
  return ['/', ...real.filter((path) => path !== '/tmp' && isInside('/tmp', path))];
}

/** In a user namespace root's files seem to be nobody's, and ssh refuses those that its system-wide settings include. */
export function sshVariables(env: Env): Record<string, string> {
  if (process.platform !== 'linux' || process.getuid?.() === 0 || env.GIT_SSH) return {};
  const own = join(userFolders(env).home, '.ssh/config');
  const chosen = env.GIT_SSH_COMMAND
    ? `c=${shellWord(env.GIT_SSH_COMMAND)}`
    : 'c=$(git config core.sshCommand) || c=ssh';
  // A later -F, as in the user's own command, wins.
  const skipSystem = `case $c in ssh|"ssh "*) c='ssh -F "$f"'\${c#ssh};; esac`;
  const file = `f=${shellWord(existsSync(own) ? own : '/dev/null')}`;
  return { GIT_SSH_COMMAND: `run() { ${file}; ${chosen}; ${skipSystem}; eval "$c"' "$@"'; }; run` };
}
