// A job's own network: a loopback, and on it the ports that lead to its gateway and to what it may reach.

import { join } from 'node:path';
import { makeFolder } from '../../base/files.js';
import type { Gateway } from '../network/gateway.js';
import { OWN_LOOPBACK } from '../network/hosts.js';
import { relayWords } from '../network/routes.js';
import type { Network } from './sandbox.js';

/** Above the ports of services, and below those that the system hands out. */
const GATEWAY_PORT = 30_917;

export interface Wiring {
  /** Words that come first in the sandbox. */
  words: string[];
  /** The folder of the gateway's sockets, which the sandbox has to read. */
  sockets: string;
  gateway: Gateway;
}

/** `withProxy` is false where the sandbox brings a proxy of its own. */
export function wire(
  network: Network,
  job: string,
  { withProxy = true, password }: { withProxy?: boolean; password?: string } = {},
): Wiring {
  const { hosts, closedPorts, proxies } = network;
  const sockets = makeFolder(join(job, 'sockets'));
  const socket = join(sockets, 'gateway');
  const localPorts = network.localPorts.map((port) => ({ port, socket: join(sockets, String(port)) }));
  const routes = [
    ...network.routes,
    ...localPorts.map((local) => ({ from: local.port, to: local.socket })),
    ...(withProxy ? [{ from: GATEWAY_PORT, to: socket }] : []),
  ];
  return {
    words: relayWords(routes),
    sockets,
    gateway: { socket, localPorts, hosts, closedPorts, proxies, password },
  };
}

/** Lead a command's requests to the gateway, but for those to its own ports. */
export function commandProxyVariables({ hosts }: Network, javaOptions: string | undefined): Record<string, string> {
  // A rule that names this machine with no port can be kept only by the gateway.
  const own = OWN_LOOPBACK.filter((name) => !hosts.includes(name));
  // The JVM reads none of the usual variables.
  const forJava = ['http', 'https'].map(
    (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${GATEWAY_PORT}`,
  );
  return {
    ...proxyVariables(`http://127.0.0.1:${GATEWAY_PORT}`, own.join()),
    NODE_USE_ENV_PROXY: '1',
    YARN_HTTP_PROXY: `http://127.0.0.1:${GATEWAY_PORT}`,
    YARN_HTTPS_PROXY: `http://127.0.0.1:${GATEWAY_PORT}`,
    JAVA_TOOL_OPTIONS: [javaOptions ?? [], forJava, '-Daether.connector.http.useSystemProperties=true']
      .flat()
      .join(' '),
  };
}

/** Lead every request of an agent's own program through the gateway, also to a provider on this machine. */
export function agentProxyVariables(password: string): Record<string, string> {
  return proxyVariables(`http://agent:${password}@127.0.0.1:${GATEWAY_PORT}`, '');
}

function proxyVariables(url: string, direct: string): Record<string, string> {
  return {
    http_proxy: url,
    HTTP_PROXY: url,
    https_proxy: url,
    HTTPS_PROXY: url,
    no_proxy: direct,
    NO_PROXY: direct,
  };
}
