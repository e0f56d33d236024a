import { join } from 'node:path';
import { execa } from 'execa';
import { connect } from '../../dist/src/client/index.js';
import { isListening } from '../../dist/src/system/process/ports.js';
import { ensureTemporal } from '../../dist/src/system/server/binary.js';
import { choosePorts, devServerArguments } from '../../dist/src/system/server/dev-server.js';
import { Home } from '../../dist/src/system/store/home.js';
import { eventually, openLab } from '../support/lab.js';
import { removeFolder, scratchFolder } from '../support/scratch.js';

export const NAMESPACE = 'team';

/** A lab beside a Temporal server that no home owns. Each `machine` is one more home that uses that server. */
export async function openCluster(t, options) {
  const root = scratchFolder();
  const machines = [];
  let server;
  t.after(async () => {
    await Promise.all(machines.map(({ improve }) => improve.down({ force: true }).then(improve.close)));
    server?.kill('SIGKILL');
    await server;
    removeFolder(root);
  });

  const lab = await openLab(t, { ...options, ownHome: true });
  const home = new Home({ IMPROVE_HOME: join(root, 'server') });
  const ports = await choosePorts(home);
  // As many partitions as a real cluster has, since they decide which pollers are listed.
  const settings = devServerArguments(home, ports, false).map((word) => word.replace(/Partitions=1$/, 'Partitions=4'));
  server = execa(await ensureTemporal(lab.env), [...settings, '--namespace', NAMESPACE], { reject: false });
  await eventually('the server', () => isListening(ports.grpc));
  const address = `127.0.0.1:${ports.grpc}`;

  function machine(name, settings = { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: NAMESPACE }) {
    const env = { ...lab.env, IMPROVE_HOME: join(root, name), ...settings };
    const made = {
      home: new Home(env),
      improve: connect({ env, cwd: lab.repo }),
      cli: (args, options = {}) => lab.cli(args, { ...options, env: { ...env, ...options.env } }),
    };
    machines.push(made);
    return made;
  }
  return { lab, address, machine };
}

export function patiently(options) {
  return { signal: AbortSignal.timeout(120_000), ...options };
}
