// A sandbox in Codex's words: a permission profile, which its own sandbox enforces.

import { randomBytes } from 'node:crypto';
import { isInside } from '../../../base/files.js';
import { isThisMachine, parseHostRule } from '../../network/hosts.js';
import type { Network, Sandbox } from '../../sandbox/sandbox.js';
import { type Table, untrusted } from './settings.js';

/** No `sandbox_mode` or `--sandbox` may come with these, since either cancels the profile in silence. */
export function permissionSettings(sandbox: Sandbox): Table {
  const { checkout, writes, network, tmp, variables, withheld } = sandbox;
  // A profile of the owner's with the same name would be merged in.
  const name = `improve-${randomBytes(4).toString('hex')}`;
  const hasProxy = writes.length > 0 && network !== 'all';
  // Excluding a variable would replace the operator's own exclusions. Emptying it adds to them.
  const emptied = Object.fromEntries(withheld.map((variable) => [variable, '']));
  return {
    default_permissions: name,
    [`permissions.${name}`]: {
      filesystem: filesOf(sandbox),
      network: hasProxy ? proxyFor(network) : { enabled: writes.length > 0 },
    },
    'features.network_proxy': hasProxy,
    ...untrusted(checkout),
    'shell_environment_policy.set': { ...emptied, ...variables, ...(tmp && { TMPDIR: tmp }) },
  };
}

function filesOf({ reads, links, writes, hidden, replaced, tmp }: Sandbox): Table {
  const isShown = (path: string): boolean => reads.some((folder) => isInside(folder, path));
  const each = (paths: string[], access: string): [string, string][] => paths.map((path) => [path, access]);
  return Object.fromEntries([
    ...each([':minimal', ...reads], 'read'),
    ...each(
      Object.keys(links).filter((link) => isShown(String(links[link]))),
      'read',
    ),
    // A profile cannot put one file in place of another.
    ...each([...hidden, ...Object.keys(replaced).filter(isShown)], 'deny'),
    ...each([...writes, ...(tmp ? [tmp] : [])], 'write'),
  ]);
}

function proxyFor({ hosts }: Network): Table {
  // Codex's rules have no ports, and this machine must not be opened whole.
  const rules = hosts.map(parseHostRule).filter(({ name, port }) => !(port && isThisMachine(name)));
  return {
    enabled: true,
    domains: Object.fromEntries(rules.map(({ name }) => [name, 'allow'])),
    // For a test's own server, and for private addresses.
    allow_local_binding: true,
    // On Linux it sees no socket but its own. On macOS this would open those of the machine.
    dangerously_allow_all_unix_sockets: process.platform === 'linux',
    // Its variable crashes Python's httpx.
    enable_socks5: false,
  };
}
