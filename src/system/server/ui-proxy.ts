import { createServer, type IncomingMessage, request, type Server } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { isLoopback } from '../../base/environment.js';

/** Passes requests on to Temporal's web UI, unless another site's page has made them. */
export function createUiProxy(connectToUi: () => Socket): Server {
  return createServer((incoming, outgoing) => {
    if (isFromAnotherSite(incoming)) {
      outgoing.writeHead(403, { 'content-type': 'text/plain' }).end('To get the right address, run: improve ui\n');
      return;
    }
    const { method, url: path, headers } = incoming;
    const passed = request({ method, path, headers, createConnection: connectToUi }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders);
      pipeline(answer, outgoing, () => {});
    });
    passed.on('error', () => outgoing.destroy());
    outgoing.once('close', () => passed.destroy());
    incoming.pipe(passed);
  });
}

function isFromAnotherSite({ method, headers }: IncomingMessage): boolean {
  const { host = '', origin } = headers;
  // A page that rebinds its own name to this machine still sends that name. Any port will do, for an ssh tunnel.
  if (!isLoopback(host)) return true;
  if (origin !== undefined && origin !== `http://${host}`) return true;
  const isLink = method === 'GET' && headers['sec-fetch-dest'] === 'document';
  return !isLink && ['cross-site', 'same-site'].includes(String(headers['sec-fetch-site']));
}
