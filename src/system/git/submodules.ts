import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt } from '../../base/files.js';
import { fields, type GitPlace, git, gitOrNull } from './git.js';
import type { Repository } from './repository.js';

export interface Submodule {
  path: string;
  gitDir: string;
  commit: string;
}

/** Checks out a new worktree's submodules, from the user's own copies where there are any: those need no network. */
export async function checkOutSubmodules(repository: Repository, place: GitPlace): Promise<Submodule[]> {
  if (!existsSync(join(place.root, '.gitmodules'))) return [];
  const listed = await gitOrNull(place, [
    'config',
    '-z',
    '-f',
    '.gitmodules',
    '--get-regexp',
    '^submodule\\..*\\.path$',
  ]);
  const localSources = fields(listed ?? '').flatMap((entry) => {
    const [key = '', path = ''] = entry.split('\n');
    const source = join(repository.root, path);
    return existsSync(join(source, '.git')) ? [`${key.replace(/path$/, 'url')}=${source}`] : [];
  });
  const local = localSources.length ? ['protocol.file.allow=always', ...localSources] : [];
  const config = [...(place.config ?? []), 'submodule.active=.', ...local];
  await git({ ...place, config }, ['submodule', '--quiet', 'update', '--init', '--recursive', '--checkout']);

  const describe = `printf '%s\\0' "$displaypath" "$(git rev-parse --absolute-git-dir)" "$sha1"`;
  const values = fields(await git({ ...place, config }, ['submodule', '--quiet', 'foreach', '--recursive', describe]));
  return Array.from({ length: values.length / 3 }, (_, index) => {
    const [path = '', gitDir = '', commit = ''] = values.slice(index * 3);
    return { path, gitDir, commit };
  });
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
