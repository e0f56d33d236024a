import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../base/errors.js';
import { listFolder, readSlice, writeAtomically } from '../../base/files.js';
import { sameId } from '../../plan/ids.js';
import { readIndex, setIndexStatus } from '../../plan/index-file.js';
import { refuseStrayRows } from '../../plan/index-rows.js';
import { withLock } from '../process/lock.js';
import type { Home } from '../store/home.js';

const MAX_INDEX_BYTES = 4 * 1024 * 1024;

export type IndexRow = ReturnType<typeof readIndex>[number];

export function indexFileIn(folder: string): string | null {
  const name = listFolder(folder).find((entry) => entry.toLowerCase() === 'readme.md');
  return name ? realpathSync(join(folder, name)) : null;
}

export function readIndexIn(folder: string): IndexRow[] {
  const file = indexFileIn(folder);
  return file ? readIndex(indexBytes(file)) : [];
}

/** A plan that no row lists is TODO, so a row that is not read as one would have finished work done again. */
export function requireWholeIndexIn(folder: string): void {
  const file = indexFileIn(folder);
  if (file) refuseStrayRows(indexBytes(file));
}

export function indexBytes(file: string): Buffer {
  const bytes = readSlice(file, 0, MAX_INDEX_BYTES + 1);
  if (bytes.length <= MAX_INDEX_BYTES) return bytes;
  throw new Refusal(
    'bad_index',
    `${file} is over 4 MiB, the limit for an index of plans. Move its older rows to another file.`,
  );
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
    const bytes = indexBytes(file);
    const row = readIndex(bytes).find((candidate) => sameId(candidate.id, id));
    const cell = row && decide(row);
    const updated = cell && cell !== row.cell ? setIndexStatus(bytes, id, cell) : null;
    if (updated) writeAtomically(file, updated, statSync(file).mode & 0o777);
  });
}
