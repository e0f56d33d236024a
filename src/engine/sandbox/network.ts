import type { Env } from '../../base/programs.js';
import { localPortsAmong } from '../../system/network/hosts.js';
import type { Sandbox } from '../../system/sandbox/sandbox.js';
import { temporalPorts } from '../../system/server/ports-in-use.js';
import { accessOf } from '../../system/store/settings.js';
import type { StepContext } from '../context.js';
import { ownCommitOf } from '../own-commit.js';
import { proxyIn, type SettingsFile } from './package-settings.js';
import { registryHosts } from './registries.js';
import type { SandboxRequest } from './request.js';

const FIRST_FREE_PORT = 1024;

export async function networkFor(
  context: StepContext,
  { asUser, routes = [], localPorts = [] }: SandboxRequest,
  env: Env,
  settings: SettingsFile[],
): Promise<Sandbox['network']> {
  const { home, repository, spec } = context;
  const { network, allow } = accessOf(spec.settings, repository.root, context.env);
  if (network === true || (asUser && network === null)) return 'all';

  const listed = network ?? (await registryHosts(repository, await ownCommitOf(context), settings, env));
  const hosts = [...(listed || []), ...allow.hosts];
  const closedPorts = temporalPorts(home, context.env);
  const proxies = Object.entries(env).filter(([name, value]) => /^(https?|all|no)_proxy$/i.test(name) && value);
  const inSettings = proxies.some(([name]) => !/^no/i.test(name)) ? undefined : proxyIn(settings);
  return {
    hosts,
    closedPorts,
    proxies: { ...Object.fromEntries(proxies), ...(inSettings && { all_proxy: inSettings }) } as Record<string, string>,
    routes,
    localPorts: [...new Set([...localPortsAmong(hosts), ...localPorts])].filter(
      (port) => port >= FIRST_FREE_PORT && !closedPorts.includes(port),
    ),
  };
}

/** Whether sandboxed commands have a loopback of their own, so that a service's port has to be led there. */
export function hasOwnLoopback({ spec, repository, env }: StepContext): boolean {
  return process.platform === 'linux' && accessOf(spec.settings, repository.root, env).network !== true;
}

/** For the executor's prompt: words that follow "The network". */
export function describeNetwork({ spec, repository, env }: StepContext): string {
  const { network, allow } = accessOf(spec.settings, repository.root, env);
  if (network === true) return 'is on';
  const hosts = [...((network ?? ['package registries']) || []), ...allow.hosts];
  return `reaches only ${[...hosts, 'servers that you start yourself'].join(', ')}`;
}
