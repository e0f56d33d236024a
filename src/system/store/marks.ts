// Temporal does not say who has sent a move. So the owner's own command leaves a mark in the run's record, under a
// random name, and sends that name with the move.

import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { readJsonIfWhole, writeJson } from '../../base/files.js';
import { safeName } from '../../base/ids.js';
import type { Move } from '../../model/status/words.js';
import type { RunRecord } from './records.js';

/** A move, and the revision of the status that it answers. */
export interface MoveAt {
  move: Move;
  revision: number;
}

/** Runs `send` with the name of a new mark. If that fails, no mark is left. */
export async function withOwnersMark<T>(
  record: RunRecord,
  made: MoveAt,
  send: (mark: string) => Promise<T>,
): Promise<T> {
  const mark = randomUUID();
  writeJson(fileOf(record, mark), made);
  try {
    return await send(mark);
  } catch (error) {
    rmSync(fileOf(record, mark), { force: true });
    throw error;
  }
}

/** Anyone can read a mark's name in history, so it holds only for its move, in the wait that began at `revision`. */
export function isOwnersMark(record: RunRecord, mark: unknown, { move, revision }: MoveAt): boolean {
  const made = typeof mark === 'string' ? readJsonIfWhole<MoveAt>(fileOf(record, mark)) : null;
  return !!made && made.move === move && made.revision >= revision;
}

function fileOf(record: RunRecord, mark: string): string {
  return record.path('marks', `${safeName(mark)}.json`);
}
