// What a worktree holds that a capture does not see.

import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt, rawPath, remove } from '../../base/files.js';
import { editedPaths, isNotFromSetup, untrackedPaths, withPrivateIndex } from './candidate.js';
import type { GitPlace } from './git.js';
import { fields, git, objectId, RAW, shown } from './git.js';
import type { Worktree } from './worktree.js';

export interface HiddenEdits {
  /** The plan and its index. */
  leftOut: string[];
  /** Files that git was told not to look at, and versions that only the index has. */
  others: string[];
}

/** `known` gives the trees that the index may hold without anyone having staged a thing. */
export async function hiddenEdits(worktree: Worktree, known: () => Promise<string[]>): Promise<HiddenEdits> {
  const scratch = mkdtempSync(join(worktree.gitDir, 'improve-hidden-'));
  try {
    const place = withPrivateIndex(worktree, join(scratch, 'index'));
    const unwatched = await watchEveryFile(place);
    const edited = await editedPaths(place);
    let staged = edited;
    for (const tree of edited.length ? await known() : []) {
      if (!staged.length) break;
      const differing = new Set(
        fields(await git(place, ['diff-index', '--cached', '-z', '--name-only', objectId(tree)])),
      );
      staged = staged.filter((path) => differing.has(path));
    }
    const present = (worktree.notes.leftOut ?? []).filter((path) => entryAt(join(worktree.root, path)));
    const added = present.length
      ? await untrackedPaths(place, '--', ...present.map((path) => `:(literal)${path}`))
      : [];
    return {
      leftOut: [...present.filter((path) => edited.includes(path)), ...added.filter(isNotFromSetup(worktree))],
      others: [...new Set([...edited.filter((path) => unwatched.has(path)), ...staged])],
    };
  } finally {
    await remove(scratch);
  }
}

/** Clears "assume unchanged" and "skip worktree" in that index, and returns the files that had either. */
async function watchEveryFile(place: GitPlace): Promise<Set<string>> {
  const names = fields(await git(place, ['ls-files', '-v', '-z'], RAW))
    .filter((entry) => /^[a-zS]/.test(entry))
    .map((entry) => entry.slice(2))
    .filter((name) => entryAt(rawPath(place.root, name)));
  for (const flag of names.length ? ['--no-assume-unchanged', '--no-skip-worktree'] : []) {
    await git(place, ['update-index', flag, '-z', '--stdin'], { ...RAW, input: names.join('\0') });
  }
  return new Set(names.map(shown));
}
