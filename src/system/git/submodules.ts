import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { entryAt, listFolder, realPathOrNull, remove } from '../../base/files.js';
import { fields, GitError, type GitPlace, git, gitOrNull } from './git.js';

export interface Submodule {
  path: string;
  gitDir: string;
  commit: string;
}

/**
 * Checks out the submodules that the index names and the user has, from their copies, which needs no network. The others
 * stay empty. `inPlace` are those that were checked out before.
 */
export async function checkOutSubmodules(
  userCopy: string,
  place: GitPlace,
  inPlace: Submodule[] = [],
): Promise<{ submodules: Submodule[]; unfetched: string[] }> {
  const found = { submodules: [] as Submodule[], unfetched: [] as string[] };
  if (!existsSync(join(place.root, '.gitmodules'))) return found;
  const listed = await gitOrNull(place, [
    'config',
    '-z',
    '-f',
    '.gitmodules',
    '--get-regexp',
    '^submodule\\..*\\.path$',
  ]);
  for (const [key = '', path = ''] of fields(listed ?? '').map((entry) => entry.split('\n'))) {
    const [source, pathspec] = [join(userCopy, path), `:(literal)${path}`];
    // The file may list one that has been removed.
    const commit = await stagedCommit(place, path);
    if (!commit) continue;
    if (!existsSync(join(source, '.git'))) {
      found.unfetched.push(path);
      continue;
    }
    if (inPlace.some((one) => one.path === path && one.commit === commit)) {
      found.submodules.push(...inPlace.filter((one) => one.path === path || one.path.startsWith(`${path}/`)));
      continue;
    }
    const root = join(place.root, path);
    // Its `.git` file was in an agent's reach, so git must not follow it.
    if (realPathOrNull(root) === root) await remove(root);
    const local = ['submodule.active=.', 'protocol.file.allow=always', `${key.replace(/path$/, 'url')}=${source}`];
    const config = [...(place.config ?? []), ...local];
    const update = ['submodule', '--quiet', 'update', '--init', '--checkout', '--force', '--', pathspec];
    await git({ ...place, config }, update).catch((error: Error) => {
      throw new GitError(`The submodule ${path} cannot be put at ${commit}. Fetch that in ${source}. ${error.message}`);
    });
    const gitDir = resolve(root, await git(place, ['rev-parse', '--resolve-git-dir', join(root, '.git')]));
    const inner = await checkOutSubmodules(source, { ...place, root, gitDir });
    found.submodules.push(
      { path, gitDir, commit },
      ...inner.submodules.map((one) => ({ ...one, path: join(path, one.path) })),
    );
    found.unfetched.push(...inner.unfetched.map((one) => join(path, one)));
  }
  return found;
}

/** Git does not see what is written into a submodule that was never fetched. */
export function filledSubmodules({ root }: GitPlace, unfetched: string[]): string[] {
  return unfetched.filter((path) => listFolder(join(root, path)).length > 0);
}

/** The submodules with edits inside, which a commit of the outer repository cannot hold. */
export async function editedSubmodules(place: GitPlace, submodules: Submodule[]): Promise<string[]> {
  const edited: string[] = [];
  for (const { path, gitDir, commit } of submodules) {
    const inner = { ...place, root: join(place.root, path), gitDir };
    if (!entryAt(inner.root)?.isDirectory()) continue;
    const changes = await git(inner, ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=all']);
    const head = await git(inner, ['rev-parse', 'HEAD']);
    // After a rebase by hand, a person may have updated it to what the index names.
    if (changes || (head !== commit && head !== (await stagedCommit(place, path)))) edited.push(path);
  }
  return edited;
}

async function stagedCommit(place: GitPlace, path: string): Promise<string | undefined> {
  const entry = await gitOrNull(place, ['ls-files', '--stage', '--', `:(literal)${path}`]);
  return /^160000 (\w+)/.exec(entry ?? '')?.[1];
}
