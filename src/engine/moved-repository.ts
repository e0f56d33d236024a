// Runs are on record under their repository's path. When that is renamed, they must follow, or be paid for again.

import { join } from 'node:path';
import { entryAt, readJson, writeJson } from '../base/files.js';
import { isRun } from '../model/status/run.js';
import { listRefs } from '../system/git/branches.js';
import { pathsOf, type Repository } from '../system/git/repository.js';
import type { Home } from '../system/store/home.js';
import { listStatuses, RunRecord } from '../system/store/records.js';
import { listSchedules, saveSchedule } from '../system/store/schedules.js';
import type { Spec } from './context.js';

export function isAway(repository: string): boolean {
  return !entryAt(join(repository, '.git'));
}

/** Takes over the records of a path that is gone, if this repository has the branch of one of its runs. */
export async function followMovedRepository(home: Home, repository: Repository): Promise<boolean> {
  const away = home.isRegistered(repository.root) ? [] : home.repositories().filter(isAway);
  const branches = away.length ? await listRefs(repository, 'refs/heads/improve') : null;
  if (!branches?.size) return false;
  const statuses = listStatuses(home);
  const old = statuses.find(
    (run) => isRun(run) && away.includes(run.repository) && branches.has(`refs/heads/${run.branch}`),
  )?.repository;
  if (!old) return false;

  for (const { id } of statuses.filter((status) => status.repository === old)) {
    const record = new RunRecord(home, id);
    record.placeCheckouts(record.checkouts(old));
    const spec = record.specIfWhole<Spec>();
    if (spec) record.saveSpec({ ...spec, repository: pathsOf(repository) });
    writeJson(record.path('status.json'), {
      ...readJson<object>(record.path('status.json')),
      repository: repository.root,
    });
  }
  for (const schedule of listSchedules(home).filter((one) => one.repository === old))
    saveSchedule(home, { ...schedule, repository: repository.root });
  home.register(repository.root);
  home.unregister(old);
  return true;
}
