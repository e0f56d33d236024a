// The only way out of a job's network namespace: an HTTP proxy that checks the host, and a socket for each local port
// that is allowed. It runs in the job's own runner, so it outlives the worker and ends with the job.

import { lookup } from 'node:dns';
import { once as emitted } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import {
  connect,
  createServer as createSocketServer,
  type Server as Listener,
  type LookupFunction,
  type Socket,
} from 'node:net';
import type { PrepareRequestFunctionOpts, PrepareRequestFunctionResult, Server } from 'proxy-chain';
import { once } from '../../base/once.js';
import { isThisMachine, parseHostRule, ruleFor } from './hosts.js';
import { joinSockets, shortPath } from './routes.js';

export interface Gateway {
  /** The proxy's. */
  socket: string;
  /** Each leads to a port of this machine. */
  localPorts: { socket: string; port: number }[];
  /** Rules for the hosts that it lets through. */
  hosts: string[];
  /** Ports of this machine that no rule opens. */
  closedPorts: number[];
  /** Lets an agent's own program through to any host. Its commands never see it. */
  password?: string;
  /** The user's own proxy variables. */
  proxies: Record<string, string>;
}

/** `onRefused` hears each host that was asked for in vain, as a rule that would open it. */
export async function openGateway(gateway: Gateway, onRefused: (host: string) => void): Promise<void> {
  // Most jobs never ask, and loading the library takes as long as they do.
  const proxy = once(() => loadProxy(gateway, onRefused));
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 });
  server.on('request', async (request, response) => (await proxy()).onRequest(request, response));
  server.on('connect', async (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on('error', () => {});
    await (await proxy()).onConnect(request, socket, head);
  });
  await Promise.all([
    listen(server, gateway.socket),
    ...gateway.localPorts.map(({ socket, port }) => listen(forwardingTo(port), socket)),
  ]);
}

async function listen(server: Listener, socket: string): Promise<void> {
  rmSync(socket, { force: true });
  await emitted(server.listen(shortPath(socket)), 'listening');
}

function forwardingTo(port: number): Listener {
  const stream = { allowHalfOpen: true, noDelay: true };
  return createSocketServer(stream, (caller) => joinSockets(caller, connect({ ...stream, port, host: 'localhost' })));
}

async function loadProxy(gateway: Gateway, onRefused: (host: string) => void): Promise<Server> {
  const [{ Server, RequestError }, { getProxyForUrl }] = await Promise.all([
    import('proxy-chain'),
    import('proxy-from-env'),
  ]);
  // A runner has no variables of its own.
  Object.assign(process.env, gateway.proxies);
  const rules = gateway.hosts.map(parseHostRule);

  function decide({ hostname, port, password, isHttp, request }: PrepareRequestFunctionOpts) {
    const isLocal = isThisMachine(hostname);
    const url = `${isHttp ? 'http' : 'https'}://${hostname}:${port}`;
    const upstreamProxyUrl = (!isLocal && getProxyForUrl(url)) || null;
    if (gateway.password && password === gateway.password) return { upstreamProxyUrl };

    const rule = isLocal && gateway.closedPorts.includes(port) ? undefined : ruleFor(rules, hostname, port);
    if (rule) {
      const mayBeLocal = !rule.name.includes('*') && !gateway.closedPorts.includes(port);
      const dnsLookup = mayBeLocal || upstreamProxyUrl ? undefined : lookUpElsewhere;
      return { upstreamProxyUrl, dnsLookup } as PrepareRequestFunctionResult;
    }
    onRefused([80, 443].includes(port) ? hostname : `${hostname}:${port}`);
    // A program would take any answer to a plain request for the server's own.
    if (isHttp) request.socket.destroy();
    throw new RequestError(`The sandbox does not allow ${hostname}.`, 403);
  }
  return new Server({ prepareRequestFunction: decide });
}

/** Anyone can make a name that a pattern matches lead to this machine. */
const lookUpElsewhere: LookupFunction = (name, options, done) =>
  lookup(name, options, (error, found, family) => {
    const addresses = typeof found === 'string' ? [found] : (found ?? []).map(({ address }) => address);
    done(addresses.some(isThisMachine) ? new Error(`${name} is this machine.`) : error, found, family);
  });
