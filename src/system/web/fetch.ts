import type { RequestInit, Response } from 'undici';
import { isLoopback } from '../../base/environment.js';
import type { Env } from '../../base/programs.js';

/** Goes through the proxy that this environment names, which Node's own `fetch` does not. */
export async function fetchAs(env: Env, url: string, request: RequestInit): Promise<Response> {
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? '';
  const withScheme = (proxy: string): string => proxy.replace(/^(?!$|\w+:\/\/)/, 'http://');
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: withScheme(setting('http_proxy')),
    httpsProxy: withScheme(setting('https_proxy')),
    noProxy: isLoopback(new URL(url).host) ? '*' : setting('no_proxy'),
    proxyTunnel: false,
  });
  return fetch(url, { ...request, dispatcher });
}
