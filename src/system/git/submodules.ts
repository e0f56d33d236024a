import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { entryAt, listFolder } from '../../base/files.js';
import { fields, type GitPlace, git, gitOrNull } from './git.js';

export interface Submodule {
  path: string;
  gitDir: string;
  commit: string;
}

/** Checks out the submodules that the user has, from their copies, which needs no network. The others stay empty. */
export async function checkOutSubmodules(
  userCopy: string,
  place: GitPlace,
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
    const [mode, commit = ''] = ((await gitOrNull(place, ['ls-files', '--stage', '--', pathspec])) ?? '').split(' ');
    if (mode !== '160000') continue;
    if (!existsSync(join(source, '.git'))) {
      found.unfetched.push(path);
      continue;
    }
    const local = ['submodule.active=.', 'protocol.file.allow=always', `${key.replace(/path$/, 'url')}=${source}`];
    const config = [...(place.config ?? []), ...local];
    await git({ ...place, config }, ['submodule', '--quiet', 'update', '--init', '--checkout', '--', pathspec]);
    const root = join(place.root, path);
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
    if (changes || (await git(inner, ['rev-parse', 'HEAD'])) !== commit) edited.push(path);
  }
  return edited;
}
