import { once } from 'node:events';
import { createServer } from 'node:net';

/** An address to give as the cluster's, for commands that must need no server. It counts those who call. */
export async function tripwire(t) {
  const wire = { address: '', calls: 0 };
  const server = createServer((socket) => {
    wire.calls++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  wire.address = `127.0.0.1:${server.address().port}`;
  return wire;
}
