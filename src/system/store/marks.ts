// Temporal does not say who has sent a move. So the owner's own command leaves a mark in the run's record, under a
// random name, and sends that name with the move.

import { readJsonIfWhole } from '../../base/files.js';
import type { Move } from '../../model/status/words.js';
import { leftFile, withLeftOnDisk } from './left-on-disk.js';
import type { RunRecord } from './records.js';

/** A move, and the revision of the status that it answers. */
export interface MoveAt {
  move: Move;
  revision: number;
}

/** Runs `send` with the name of a new mark. If that fails, no mark is left. */
export function withOwnersMark<T>(record: RunRecord, made: MoveAt, send: (mark: string) => Promise<T>): Promise<T> {
  return withLeftOnDisk(record.path('marks'), made, send);
}

/** Anyone can read a mark's name in history, so it holds only for its move, in the wait that began at `revision`. */
export function isOwnersMark(record: RunRecord, mark: unknown, { move, revision }: MoveAt): boolean {
  const made = typeof mark === 'string' ? readJsonIfWhole<MoveAt>(leftFile(record.path('marks'), mark)) : null;
  return !!made && made.move === move && made.revision >= revision;
}
