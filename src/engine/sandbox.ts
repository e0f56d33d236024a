import { dirname, join, resolve } from 'node:path';
import { loopbackWithoutProxy } from '../base/environment.js';
import { Refusal } from '../base/errors.js';
import { entryAt, isInside, linkTarget, makeFolder, realPathOrNull } from '../base/files.js';
import type { Grant } from '../model/options.js';
import type { Sandbox } from '../system/agents/confinement.js';
import { CONFINEMENT } from '../system/agents/index.js';
import { linkBehind, standInForLink } from '../system/git/stand-ins.js';
import { openWorktree } from '../system/git/worktree.js';
import { type CacheOwner, privateCache } from './caches.js';
import type { StepContext } from './context.js';
import { toolchainVariables } from './toolchains.js';

export function writableSandbox(
  context: StepContext,
  checkout: string,
  owner: CacheOwner,
  grants: Grant[] = [],
): Sandbox {
  const cache = privateCache(context, owner);
  const temporary = ['/tmp', context.env.TMPDIR].flatMap((folder) => (folder && realPathOrNull(folder)) || []);
  const guarded = [context.repository.root, context.repository.commonDir, context.home.root, dirname(checkout)];
  const tmp = !temporary.some((folder) => guarded.some((path) => isInside(folder, path)));
  const granted = grants.flatMap((grant) => grantedRoot(checkout, grant) ?? []);
  return {
    checkout,
    writes: { roots: [cache, ...granted.map(makeFolder)], tmp },
    network: context.spec.settings.network,
    variables: {
      ...toolchainVariables(context, cache),
      ...(!tmp && { TMPDIR: makeFolder(join(cache, 'tmp')) }),
      // With a list of hosts, the sandbox has a proxy of its own.
      ...(context.spec.settings.network === true && loopbackWithoutProxy(context.env)),
      IMPROVE_EXECUTION_ID: context.record.id,
      CI: 'true',
      NO_COLOR: '1',
      // A first-level bash whose input is a socket takes itself for a remote shell, and reads ~/.bashrc.
      SHLVL: '2',
      BASH_ENV: '',
    },
  };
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

/** Comes before each job in a sandbox. */
export async function prepareForSandbox({ repository }: StepContext, { checkout, writes }: Sandbox): Promise<void> {
  const links = writes ? CONFINEMENT.guardedFolders.filter((name) => linkTarget(join(checkout, name))) : [];
  const worktree = links.length ? await openWorktree(repository, checkout) : null;
  if (worktree) for (const name of links) await standInForLink(worktree, name);
}
