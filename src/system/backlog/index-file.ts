import { readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, writeAtomically } from '../../base/files.js';
import { sameId } from '../../plan/ids.js';
import { readIndex, setIndexStatus } from '../../plan/index-file.js';
import { withLock } from '../process/lock.js';
import type { Home } from '../store/home.js';

export type IndexRow = ReturnType<typeof readIndex>[number];

export function indexFileIn(folder: string): string | null {
  const name = listFolder(folder).find((entry) => entry.toLowerCase() === 'readme.md');
  return name ? realpathSync(join(folder, name)) : null;
}

export function readIndexIn(folder: string): IndexRow[] {
  const file = indexFileIn(folder);
  return file ? readIndex(readFileSync(file)) : [];
}

/** Sets one status cell to what `decide` makes of the row as it stands now. Runs take turns, so none is lost. */
export async function updateIndex(
  home: Home,
  folder: string,
  id: string,
  decide: (row: IndexRow) => string | null,
): Promise<void> {
  const file = indexFileIn(folder);
  if (!file) return;
  await withLock(home.lock('index', file), () => {
    const bytes = readFileSync(file);
    const row = readIndex(bytes).find((candidate) => sameId(candidate.id, id));
    const cell = row && decide(row);
    const updated = cell && cell !== row.cell ? setIndexStatus(bytes, id, cell) : null;
    if (updated) writeAtomically(file, updated, statSync(file).mode & 0o777);
  });
}
