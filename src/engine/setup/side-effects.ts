import { join } from 'node:path';
import { entryAt } from '../../base/files.js';
import { listOf } from '../../base/text/plain.js';
import { foldersAbove } from '../../plan/paths.js';
import { capture, isNotFromSetup, untrackedPaths } from '../../system/git/candidate.js';
import { changedPaths } from '../../system/git/diff.js';
import { resetTo, saveNotes, type Worktree } from '../../system/git/worktree.js';

/** A folder with more is taken for an unignored `.venv` or the like, where tools go on writing. */
const MAX_LEFTOVERS_A_FOLDER = 100;

/** Puts tracked files back, and sets new untracked ones aside, so that no candidate holds what no executor wrote. */
export async function undoSideEffects(checkout: Worktree, tree: string, culprit: string): Promise<string[]> {
  const unknown = async (...options: string[]): Promise<string[]> =>
    (await untrackedPaths(checkout, ...options)).filter(isNotFromSetup(checkout));
  const files = await unknown();
  const counts = new Map<string, number>();
  for (const folder of files.flatMap(foldersAbove)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const isBulky = (folder: string): boolean => (counts.get(folder) ?? 0) > MAX_LEFTOVERS_A_FOLDER;
  const left = files.length ? await unknown('--directory', '--no-empty-directory') : [];
  saveNotes(checkout, {
    neverCaptured: [...checkout.notes.neverCaptured, ...left.filter((path) => path.endsWith('/') && isBulky(path))],
  });
  const times = files
    .filter(isNotFromSetup(checkout))
    .map((path) => [path, entryAt(join(checkout.root, path))?.mtimeMs ?? 0]);
  saveNotes(checkout, { leftovers: { ...checkout.notes.leftovers, ...Object.fromEntries(times) } });

  const found = (await capture(checkout)).tree;
  const rewritten = await changedPaths(checkout, tree, found);
  if (rewritten.length) await resetTo(checkout, tree);
  return [
    ...(rewritten.length
      ? [`${culprit} changed ${listOf(rewritten)}. That was undone; git has it as tree ${found.slice(0, 12)}.`]
      : []),
    ...(left.length
      ? [`${culprit} left ${listOf(left)}, which git does not ignore. That is kept out of the candidate.`]
      : []),
  ];
}
