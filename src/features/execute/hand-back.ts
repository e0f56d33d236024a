// A finished run's worktree is the user's, and must work with their own tools.

import { basename, dirname, join, relative } from 'node:path';
import { entryAt, readSlice, remove } from '../../base/files.js';
import { CONFINEMENT } from '../../system/agents/index.js';
import { untrackedPaths } from '../../system/git/candidate.js';
import { putBackLink } from '../../system/git/stand-ins.js';
import { openWorktree, saveNotes } from '../../system/git/worktree.js';
import type { PlanContext } from '../../work/run/spec.js';

/** Where pnpm, a Python environment and Yarn's Plug'n'Play note the cache that they were installed from. */
const INSTALL_NOTES = /(?:^|\/)(?:node_modules\/\.modules\.yaml|pyvenv\.cfg|\.pnp\.cjs)$/;
const MAX_NOTE_BYTES = 8 * 1024 * 1024;

/** Undoes what was done for the sandbox, and removes installed packages that depend on the run's cache, which goes. */
export async function handBack({ record, repository, spec }: PlanContext): Promise<void> {
  const worktree = await openWorktree(repository, record.worktree(repository.root));
  if (!worktree) return;
  for (const name of CONFINEMENT.guardedFolders) await putBackLink(worktree, name);
  if (!spec.setup.length || spec.plan.environment.cacheScope === 'worktree') return;

  // Yarn names it by a relative path.
  const cache = relative(dirname(dirname(record.cache())), record.cache('executor'));
  const namesTheCache = (path: string): boolean => {
    const file = join(worktree.root, path);
    return INSTALL_NOTES.test(path) && !!entryAt(file)?.isFile() && readSlice(file, 0, MAX_NOTE_BYTES).includes(cache);
  };
  const ignored = await untrackedPaths(worktree, '--ignored', '--directory');
  const tied = ignored.filter((path) => [path, `${path}.modules.yaml`, `${path}pyvenv.cfg`].some(namesTheCache));
  // Each package of a workspace has a node_modules of links into the top one.
  const hasLinks = tied.some((path) => basename(path) === 'node_modules');
  const stale = ignored.filter((path) => tied.includes(path) || (hasLinks && basename(path) === 'node_modules'));
  if (stale.length) saveNotes(worktree, { ownSetup: [] });
  await Promise.all(stale.map((path) => remove(join(worktree.root, path))));
}
