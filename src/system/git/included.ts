import { constants, existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { includeFile, listingArguments, noteIncluded } from '../../base/included-secrets.js';
import { fields, type GitPlace, git, gitOrNull, tryGit } from './git.js';
import type { Repository } from './repository.js';

/** Copies the files that `.worktreeinclude` lists and git ignores, such as `.env`, and returns their paths. */
export async function copyIncludedFiles(repository: Repository, destination: string): Promise<string[]> {
  const listed = (await refreshIncludedFiles(repository)).join('\0');
  if (!listed) return [];
  const ignored = fields((await tryGit(repository, ['check-ignore', '-z', '--stdin'], { input: listed })).stdout);
  for (const path of ignored) {
    await cp(join(repository.root, path), join(destination, path), {
      recursive: true,
      force: false,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
    });
  }
  return ignored;
}

/** The untracked files that `.worktreeinclude` lists just now. From here on, their secrets are known. */
export async function refreshIncludedFiles(repository: Repository): Promise<string[]> {
  if (!existsSync(includeFile(repository.root))) return [];
  const listed = fields(await git(repository, listingArguments(repository.root)));
  noteIncluded(repository.root, listed);
  return listed;
}

/** Whether git would ignore one of these, as a file or as a folder. They need not exist. */
export async function isAnyIgnored(place: GitPlace, paths: string[]): Promise<boolean> {
  const input = paths.flatMap((path) => [path, `${path}/`]).join('\0');
  return paths.length > 0 && (await gitOrNull(place, ['check-ignore', '-z', '--stdin'], { input })) !== null;
}
