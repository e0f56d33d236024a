import { constants, existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { fields, type GitPlace, git, gitOrNull, tryGit } from './git.js';
import type { Repository } from './repository.js';

/** Copies the files that `.worktreeinclude` lists and git ignores, such as `.env`, and returns their paths. */
export async function copyIncludedFiles(repository: Repository, destination: string): Promise<string[]> {
  const list = join(repository.root, '.worktreeinclude');
  if (!existsSync(list)) return [];
  const listed = await git(repository, ['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]);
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

/** Whether git would ignore one of these, as a file or as a folder. They need not exist. */
export async function isAnyIgnored(place: GitPlace, paths: string[]): Promise<boolean> {
  const input = paths.flatMap((path) => [path, `${path}/`]).join('\0');
  return paths.length > 0 && (await gitOrNull(place, ['check-ignore', '-z', '--stdin'], { input })) !== null;
}
