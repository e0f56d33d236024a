import { withheldNames } from '../../base/environment.js';
import { listOf } from '../../base/text/plain.js';
import type { StepContext } from '../context.js';
import { standInVariables } from '../service-variables.js';

const NO_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|(?:not|n't) (?:resolve|connect)|connection refused|network is unreachable|name resolution|UnknownHost|fetch failed/i;
const NOT_SIGNED_IN = /\bE401\b|\b401\b.{0,40}(?:Unauthorized|Error)|status code:? 401/i;

/** What the sandbox may have to do with a command that works in the user's shell, and fails in preflight. */
export function adviceFor({ env, spec }: StepContext, failure: string): string {
  if (/SemLock/.test(failure) && /Read-only file system/.test(failure)) {
    return "Codex's own sandbox has no shared memory. Install bubblewrap, and leave IMPROVE_NAMESPACES unset.";
  }
  if (/EROFS|Read-only file system|Operation not permitted/i.test(failure)) {
    return /\.git\/|\bhooks\b/.test(failure)
      ? "Git's own folder is read-only in the sandbox. Have the script skip that step when CI is set: Improve runs no hooks."
      : 'The sandbox can write only the checkout, its caches and its temporary folder. If setup needs a home folder, start its command with HOME=$XDG_CACHE_HOME.';
  }
  const replaced = Object.keys(standInVariables(spec.settings));
  if (replaced.length && failure.startsWith('The setup command') && NO_NETWORK.test(failure)) {
    return `Services start after setup, so there ${listOf(replaced)} leads nowhere. Run migrations in that service's "ready" command, or in a gate.`;
  }
  if (failure.includes('"allow"') || failure.includes(AS_THE_USER)) return '';

  const withheld = withheldNames(env, spec.settings.passEnv).filter((name) => failure.includes(name));
  if (withheld.length) {
    const fix = 'If this one needs that, add it to "passEnv" in improve.json.';
    return `Sandboxed commands do not see variables that look like secrets, such as ${listOf(withheld)}. ${fix}`;
  }
  if (NOT_SIGNED_IN.test(failure) && !failure.startsWith('The setup command')) {
    const entry = '{"run": "A COMMAND THAT FETCHES IT", "inputs": ["THE FILES THAT IT READS"]}';
    return `A gate gets none of your credentials. If it downloads what needs them, add to "setup" in improve.json: ${entry}`;
  }
  return NO_NETWORK.test(failure)
    ? 'The sandbox reaches only package registries, through the proxy in HTTPS_PROXY. For another host, or a port of this machine, add to improve.json: "allow": {"hosts": ["HOST", "localhost:PORT"]}'
    : 'If it passes in your shell, the sandbox may be the cause: it has no other host, file or secret of yours. "allow" and "passEnv" in improve.json add to it.';
}

/** Said of a setup command that had all that the user has, so that no advice blames the sandbox. */
export const AS_THE_USER = 'It ran with your own files and variables.';
