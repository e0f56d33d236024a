import { join, resolve } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { entryAt, isInside, realPathOrNull } from '../../base/files.js';
import type { Grant } from '../../model/options.js';
import { linkBehind } from '../../system/git/stand-ins.js';
import type { Route } from '../../system/network/routes.js';
import type { CacheOwner } from '../caches.js';

/** What a step asks of a job's sandbox. `sandboxFor` adds all that follows from the machine and the settings. */
export interface SandboxRequest {
  checkout: string;
  /** The path at which it sees that checkout, if another. It takes bubblewrap. */
  seenAt?: string;
  /** Whose cache, home and temporary folder it gets. With none it is read-only, and has no network. */
  owner: CacheOwner | null;
  /** Only for the user's own setup on their own commit: their files, variables and network. */
  asUser?: boolean;
  /** For an executor. What it is not granted stays read-only. */
  grants?: Grant[];
  reads?: string[];
  writes?: string[];
  /** Between its ports and the sockets of services. */
  routes?: Route[];
  /** Ports of this machine on which services listen. */
  localPorts?: number[];
  variables?: Record<string, string>;
}

/** Null for a link within the checkout, whose target is writable anyway. Any other could open any folder. */
export function grantedRoot(checkout: string, grant: Grant): string | null {
  const root = join(checkout, grant);
  const target = linkBehind(root);
  if (target && isInside(checkout, realPathOrNull(resolve(checkout, target)) ?? '/')) return null;
  if (target || entryAt(root)?.isDirectory() === false) {
    throw new Refusal(
      'bad_grant',
      `${root} is a file or leads out of the repository. --grant needs it to be absent or a real folder.`,
    );
  }
  return root;
}
