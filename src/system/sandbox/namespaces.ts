// A sandbox in bubblewrap's words.

import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { envWords } from '../../base/environment.js';
import { entryAt, isInside, makeFolder, outermost } from '../../base/files.js';
import type { Bubblewrap } from './bubblewrap.js';
import { agentProxyVariables, commandProxyVariables, wire } from './own-network.js';
import type { Confined, Sandbox } from './sandbox.js';

/** Without the second, root would keep the right to undo every mount. */
const APART = ['--unshare-user', '--cap-drop', 'ALL', '--unshare-pid', '--unshare-ipc', '--die-with-parent'];

/** The words that confine the command which follows them. They nest nothing, so Ubuntu's AppArmor allows them. */
export function inNamespaces({ program }: Bubblewrap, sandbox: Sandbox, job: string): Confined {
  const { network, checkout, seenAt = checkout, withheld } = sandbox;
  const wiring = network === 'all' ? null : wire(network, job);
  const reads = [...sandbox.reads, ...(wiring ? [wiring.sockets] : [])];
  return {
    argv: [
      // Not inside, where the sandbox's first process would still have them.
      ...envWords({}, withheld),
      program,
      ...APART,
      ...(wiring ? ['--unshare-net'] : []),
      ...mountsFor({ ...sandbox, reads }),
      ...['--chdir', seenAt, '--'],
      ...(wiring?.words ?? []),
      ...envWords(variablesInside({ ...sandbox, tmp: sandbox.tmp && '/tmp' })),
    ],
    gateway: wiring?.gateway,
  };
}

/**
 * For an agent whose program makes a sandbox of its own for each command: the words that give the program the job's
 * network, temporary folder and settings, and the sandbox as it then has to describe it. `needs` are its own files.
 */
export function aroundAgent(
  { program }: Bubblewrap,
  sandbox: Sandbox,
  job: string,
  needs: string[],
): Confined & { inner: Sandbox } {
  const { network, replaced, reads, links, writes } = sandbox;
  const password = randomBytes(16).toString('hex');
  const wiring = network === 'all' || !writes.length ? null : wire(network, job, { password });
  // Another /tmp would cover those.
  const keepsTmp = !sandbox.tmp || [...reads, ...writes, ...needs, job].some((path) => isInside('/tmp', path));
  const tmp = keepsTmp ? sandbox.tmp : '/tmp';
  return {
    argv: [
      program,
      // A root without its rights could make no sandbox in there. Its commands lose them in that one.
      ...['--unshare-user', '--dev-bind', '/', '/', '--tmpfs', '/dev/shm'],
      ...(wiring ? ['--unshare-net'] : []),
      ...(keepsTmp ? [] : ['--bind', String(sandbox.tmp), '/tmp']),
      ...Object.entries(replaced).flatMap(([path, copy]) => ['--ro-bind', copy, path]),
      '--',
      ...(wiring?.words ?? []),
      ...envWords({ TMPDIR: makeFolder(join(job, 'tmp')), ...(wiring && agentProxyVariables(password)) }),
    ],
    gateway: wiring?.gateway,
    inner: {
      ...sandbox,
      reads: [...reads, ...Object.keys(replaced)],
      writes: writes.length ? [...writes, '/dev/shm'] : [],
      links: Object.fromEntries(Object.entries(links).filter(([link]) => keepsTmp || !isInside('/tmp', link))),
      replaced: {},
      tmp,
      network: 'all',
      variables: variablesInside({ ...sandbox, tmp }),
    },
  };
}

function variablesInside({ variables, network, tmp, writes }: Sandbox): Record<string, string> {
  return {
    ...variables,
    ...(tmp && { TMPDIR: tmp }),
    ...(network !== 'all' && writes.length > 0 && commandProxyVariables(network, variables.JAVA_TOOL_OPTIONS)),
  };
}

/** In order, since a later mount covers an earlier one. */
function mountsFor(sandbox: Sandbox): string[] {
  const { checkout, seenAt, reads, links, writes, guarded, hidden, replaced, tmp } = sandbox;
  const readsAll = reads.includes('/');
  // Those below /tmp come back, on top of its own.
  const shown = outermost(readsAll ? reads.filter((path) => isInside('/tmp', path)) : reads);
  return [
    ...(readsAll ? ['--ro-bind', '/', '/'] : []),
    ...['--dev', '/dev', '--proc', '/proc'],
    ...(tmp ? ['--bind', tmp, '/tmp'] : []),
    ...shown.flatMap((path) => ['--ro-bind-try', path, path]),
    // Its own /tmp outlasts the job, and would have the link already.
    ...Object.entries(links).flatMap(([link, path]) => (isInside('/tmp', link) ? [] : ['--symlink', path, link])),
    ...Object.entries(replaced).flatMap(([path, copy]) => ['--ro-bind', copy, path]),
    ...hidden.flatMap(cover),
    ...writes.flatMap((path) => ['--bind', path, path]),
    ...guarded.flatMap((path) => (entryAt(path) ? ['--ro-bind', path, path] : emptyFolder(path))),
    ...(seenAt ? ['--bind', checkout, seenAt, '--ro-bind', join(checkout, '.git'), join(seenAt, '.git')] : []),
    ...['--remount-ro', '/'],
  ];
}

function cover(path: string): string[] {
  return entryAt(path)?.isDirectory() ? emptyFolder(path) : ['--ro-bind', '/dev/null', path];
}

function emptyFolder(path: string): string[] {
  return ['--tmpfs', path, '--remount-ro', path];
}
