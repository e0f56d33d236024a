// A merge follows a tree's own .gitattributes, for the drivers that git has built in. Any other is a command, which
// would run outside the sandbox.

import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, remove, writeAtomically } from '../../base/files.js';
import { withoutAttributes } from './diff.js';
import type { GitPlace } from './git.js';
import { gitOrNull, objectId } from './git.js';

const OTHER_DRIVER = /merge=(?!(?:text|binary|union)(?:[ \t\r]|$))[^ \t\r]*/g;
const MARKER_SIZE = /conflict-marker-size=[^ \t\r]*/g;

export async function withMergeAttributes<T>(
  place: GitPlace,
  commit: string,
  work: (place: GitPlace) => Promise<T>,
): Promise<T> {
  const files = await attributeFiles(place, commit);
  if (![...files.values()].some((text) => /merge|binary/.test(text))) return withoutAttributes(place, work);

  // Not in the temporary folder, where a sandbox could write.
  const root = mkdtempSync(join(place.gitDir, 'improve-attributes-'));
  try {
    for (const [path, text] of files) if (isInside(root, join(root, path))) writeAtomically(join(root, path), text);
    return await work({ ...place, root, env: { ...place.env, GIT_INDEX_FILE: join(root, '.git-index') } });
  } finally {
    await remove(root);
  }
}

async function attributeFiles(place: GitPlace, commit: string): Promise<Map<string, string>> {
  const plainly = ['-z', '--text', '--no-color', '--no-line-number', '--no-column'];
  const listed = await gitOrNull(place, [
    'grep',
    ...plainly,
    '-e',
    '',
    objectId(commit),
    '--',
    ':(glob)**/.gitattributes',
  ]);
  const files = new Map<string, string>();
  for (const [, path = '', line = ''] of (listed ?? '').matchAll(/\w+:([^\0]*)\0([^\n]*)\n?/g)) {
    const safe = line.replace(OTHER_DRIVER, 'merge=text').replace(MARKER_SIZE, '');
    files.set(path, `${files.get(path) ?? ''}${safe}\n`);
  }
  return files;
}
