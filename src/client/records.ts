// Records as a command should find them: after a repository has been renamed, or a status file damaged.

import { followMovedRepository, isAway } from '../engine/moved-repository.js';
import type { Status } from '../model/status/common.js';
import { findRepository } from '../system/git/repository.js';
import { isServing, readState } from '../system/server/state.js';
import { listStatuses, RunRecord, readRecords } from '../system/store/records.js';
import type { Caller } from './caller.js';

/** Newest first. It starts no server, so a damaged status is rebuilt only if one is up. */
export async function currentStatuses(caller: Caller): Promise<Status[]> {
  const { statuses, damaged } = readRecords(caller.home);
  const state = damaged.length ? readState(caller.home) : null;
  const rebuilt = state && isServing(state) ? await Promise.all(damaged.map((record) => rebuild(caller, record))) : [];
  const hasMoved =
    [...new Set(statuses.map(({ repository }) => repository))].some(isAway) && (await followMove(caller));
  return hasMoved || rebuilt.includes(true) ? listStatuses(caller.home) : statuses;
}

export async function currentStatus(caller: Caller, id: string): Promise<Status | null> {
  const record = new RunRecord(caller.home, id);
  const whole = record.statusIfWhole();
  if (!whole && record.isDamaged()) await rebuild(caller, record);
  const status = whole ?? record.status();
  return status && isAway(status.repository) && (await followMove(caller)) ? record.status() : status;
}

async function followMove({ home, cwd, env }: Caller): Promise<boolean> {
  const repository = await findRepository(cwd, env);
  return !!repository && followMovedRepository(home, repository);
}

/** The workflow has the status too, for as long as Temporal keeps it. */
async function rebuild(caller: Caller, record: RunRecord): Promise<boolean> {
  try {
    const { client } = await (await import('./temporal.js')).withOwnWorker(caller);
    const { statusQuery } = await import('../model/messages.js');
    record.update(await client.workflow.getHandle(record.id).query<Status>(statusQuery.name));
    return true;
  } catch {
    // Whoever reads the record is told that it is damaged.
    return false;
  }
}
