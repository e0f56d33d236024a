import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { makeFolder } from '../../dist/src/base/files.js';
import { npm, PROJECT, SCRATCH } from '../support/scratch.js';

/** The commits whose interfaces and stored data every later build must serve. */
export const RELEASES = ['10ec17a', '981ae5e'];

/** For a test's `skip` option. */
export async function whyUnavailable(commit) {
  const { failed } = await execa('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: PROJECT, reject: false });
  return failed && `${commit} is not in this clone. To fetch it, run: git fetch --unshallow`;
}

/** The folder of that release, built from the project's history. It is kept for the next time. */
export async function builtRelease(commit) {
  const root = join(SCRATCH, 'releases', commit);
  if (existsSync(join(root, 'dist/build.json'))) return root;
  await execa('git', ['archive', commit], { cwd: PROJECT }).pipe('tar', ['-x', '-C', makeFolder(root)]);
  await npm(root, 'run', 'build');
  return root;
}
