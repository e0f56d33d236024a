// The variables that a sandboxed command gets in place of the user's, and those that it does not get.

import { loopbackWithoutProxy, withheldNames } from '../../base/environment.js';
import type { Env } from '../../base/programs.js';
import type { Sandbox } from '../../system/sandbox/sandbox.js';
import type { StepContext } from '../context.js';
import { standInVariables } from '../service-variables.js';
import { cacheVariables } from './cache-variables.js';
import { unwantedGitVariables } from './git-access.js';
import { pointedAt } from './own-checkout.js';
import { withoutUserInUrls } from './package-settings.js';
import { isRegistryVariable } from './registries.js';
import type { SandboxRequest } from './request.js';

type Variables = Pick<Sandbox, 'variables' | 'withheld'>;

/** These lead to folders and sockets that a closed sandbox does not have. */
const OF_THE_DESKTOP = ['XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS', 'TMP', 'TEMP'];
const NAMES_A_PROXY = /(^|_)proxy$|_noproxy$/i;
const JAVA_OPTIONS = ['JAVA_TOOL_OPTIONS', 'JDK_JAVA_OPTIONS', 'JAVA_OPTS', 'MAVEN_OPTS', 'GRADLE_OPTS', 'SBT_OPTS'];

/** For every sandbox. `env` is what the launcher hands on. */
export function commonVariables(
  context: StepContext,
  request: SandboxRequest,
  env: Env,
  { cache, network }: { cache: string | null; network: Sandbox['network'] },
): Variables {
  const { record, repository, spec } = context;
  const forNetwork = network === 'all' ? loopbackWithoutProxy(env) : javaOptionsWithoutProxy(env);
  return {
    variables: {
      ...pointedAt(request.seenAt ?? request.checkout, { ...context, env }),
      ...forNetwork,
      ...(cache && cacheVariables({ ...env, ...forNetwork }, repository, cache)),
      IMPROVE_EXECUTION_ID: record.id,
      CI: 'true',
      NO_COLOR: '1',
      // A first-level bash whose input is a socket takes itself for a remote shell, and reads ~/.bashrc.
      SHLVL: '2',
      BASH_ENV: '',
      ...standInVariables(spec.settings),
      ...request.variables,
    },
    withheld:
      network === 'all'
        ? []
        : Object.keys(env).filter((name) => NAMES_A_PROXY.test(name) || JAVA_OPTIONS.includes(name)),
  };
}

/** For all but the user's own setup. A secret that a launcher sets is the plan's own, and stays. */
export function closedVariables(context: StepContext, env: Env, { variables, withheld }: Variables): Variables {
  const secret = withheldNames(context.env, context.spec.settings.passEnv);
  const registries = secret.filter(isRegistryVariable).map((name) => [name, withoutUserInUrls(env[name] ?? '')]);
  // Git fails if one of its numbered settings is missing.
  const gitSettings = unwantedGitVariables(env).flatMap((number): [string, string][] => [
    [`GIT_CONFIG_KEY_${number}`, 'improve.withheld'],
    [`GIT_CONFIG_VALUE_${number}`, ''],
  ]);
  return {
    variables: { ...Object.fromEntries([...registries, ...gitSettings]), ...variables },
    withheld: [
      ...withheld,
      ...secret,
      ...OF_THE_DESKTOP.filter((name) => env[name]),
      ...gitSettings.map(([name]) => name),
    ],
  };
}

/** The sandbox has a proxy of its own, and the user's may have a password. */
function javaOptionsWithoutProxy(env: Env): Record<string, string> {
  const cleaned = (options = ''): string => options.replace(/-D(?:https?\.|socks)\w*proxy\w*=\S*/gi, '').trim();
  return Object.fromEntries(JAVA_OPTIONS.filter((name) => env[name]).map((name) => [name, cleaned(env[name])]));
}
