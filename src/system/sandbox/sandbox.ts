import type { Gateway } from '../network/gateway.js';
import type { Route } from '../network/routes.js';

/** All that a sandboxed job is given. Agents and commands alike are confined to one of these. */
export interface Sandbox {
  /** Where it starts. */
  checkout: string;
  /** The path at which it sees that checkout, if another. Only namespaces can do that. */
  seenAt?: string;
  /** Real paths that it may read. Nothing else of the machine is there. */
  reads: string[];
  /** Links that lead to what it reads, each with its real path. */
  links: Record<string, string>;
  /** Real paths that it may write. None makes it read-only, with no network. */
  writes: string[];
  /** What stays read-only inside those. */
  guarded: string[];
  /** What it must not see inside those that it reads. */
  hidden: string[];
  /** Files of settings, each with a copy that has no credential. */
  replaced: Record<string, string>;
  /** Its own temporary folder, which is its /tmp where that can be had. */
  tmp: string | null;
  network: Network | 'all';
  /** Variables that its commands get, whatever a launcher or an agent's own settings say. */
  variables: Record<string, string>;
  /** Variables that its commands must not see. */
  withheld: string[];
}

/** A network that is not the machine's. */
export interface Network extends Pick<Gateway, 'hosts' | 'closedPorts' | 'proxies'> {
  /** Between its own ports and the sockets of the run's services. */
  routes: Route[];
  /** This machine's ports that it gets as its own. */
  localPorts: number[];
}

/** How to start something in a sandbox. */
export interface Confined {
  argv: string[];
  gateway?: Gateway;
}

export const NOTHING: Omit<Sandbox, 'checkout'> = {
  reads: [],
  links: {},
  writes: [],
  guarded: [],
  hidden: [],
  replaced: {},
  tmp: null,
  network: { hosts: [], closedPorts: [], proxies: {}, routes: [], localPorts: [] },
  variables: {},
  withheld: [],
};
